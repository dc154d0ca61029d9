"""The message: a text for people, and around it the JSON that has the events for a program."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from html import escape

from pipeline.queries.connection import Row
from pipeline.queries.feed import Feed
from pipeline.render.feed import sentence
from pipeline.text.escaping import printable
from pipeline.text.formatting import counted
from pipeline.text.sql_values import as_json
from warehouse.feed.kinds import kind_named

_LONGEST_TEXT = 1990  # Discord takes 2,000 characters, and a chat may add a few around the first line.
_MOST_LINES = 12
_LONGEST_NAME = 40
_LONGEST_LINE = 400

_MOVES = ("record", "rank_changed")

# The chats have no common way to escape formatting, so those characters become look-alikes.
_FORMATTING = str.maketrans({"[": "(", "]": ")", "`": "'", "*": "\u2217", "~": "\u223c"})
_ANGLE_BRACKETS = str.maketrans("<>", "\u2039\u203a")
# A zero-width space after these breaks up a mention, a hashtag, an entity, a URL, an emoji's name and a bare domain.
_JOINING = re.compile(r"[@#]|&(?=\w)|:(?=\S)|[.\u3002](?=[^\W\d])")


def message(feed: Feed, cursor: int, *, with_events: bool = True) -> str:
    """As Slack and Mattermost take it. `cursor` is where the next message starts."""
    events = list(feed.rows) if with_events else []
    words = text(feed, lambda line: escape(line, quote=False))
    omitted = feed.total - len(events)
    return as_json({"text": words, "after": feed.after, "cursor": cursor, "omitted": omitted, "events": events})


def text(feed: Feed, without_tags: Callable[[str], str] = lambda line: line.translate(_ANGLE_BRACKETS)) -> str:
    """The counts by kind, and as many of the weightiest events as fit. `without_tags` disarms < and >."""
    kinds = sorted(map(kind_named, feed.counts), key=lambda kind: -kind.weight)
    counts = (counted(feed.counts[kind.name], kind.noun) for kind in kinds)
    heading = f"New on the leaderboard: {', '.join(counts)}."
    more = f"There is more: `pipeline feed --after {feed.after}` lists it all."
    stories = sorted(_stories(feed), key=lambda story: _weight(story[0], feed))
    lines: dict[int, str] = {}
    for row, displaced in stories[:_MOST_LINES]:
        line = "• " + without_tags(harmless(_with_short_names(row) + _summary(displaced)))
        if _length([heading, *lines.values(), line, more]) <= _LONGEST_TEXT:
            lines[row["cursor"]] = line
    is_cut = len(lines) < len(stories) or len(feed.rows) < feed.total
    return "\n".join([heading, *(lines[cursor] for cursor in sorted(lines)), *([more] if is_cut else [])])


def harmless(words: str) -> str:
    """One short line that, once its angle brackets are disarmed, mentions nobody and links nowhere."""
    line = _JOINING.sub("\\g<0>\u200b", printable(words)).translate(_FORMATTING)
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"


def _length(lines: Sequence[str]) -> int:
    """At its longest: in UTF-16, where an emoji counts twice, and with two characters for a line break."""
    return len("\r\n".join(lines).encode("utf-16-le")) // 2


def _stories(feed: Feed) -> list[tuple[Row, list[Row]]]:
    """Each event that gets a line, with the changes of rank that it caused to users who are not followed."""
    records = {_move(row) for row in feed.rows if row["kind"] == "record"}
    rows = [row for row in feed.rows if row["kind"] != "rank_changed" or _move(row) not in records]
    own_moves = {_move(row): row["cursor"] for row in rows if row["kind"] in _MOVES and not _is_displaced(row)}
    told, displaced = [], defaultdict(list)
    for row in rows:
        cause = own_moves.get(_move(row, by="caused_by_"))
        if cause and row["kind"] == "rank_changed" and _is_displaced(row) and not _is_followed(row, feed):
            displaced[cause].append(row)
        else:
            told.append(row)
    return [(row, displaced[row["cursor"]]) for row in told]


def _summary(displaced: list[Row]) -> str:
    fell = sum(row["rank"] is None or row["rank"] > (row["previous_rank"] or row["rank"]) for row in displaced)
    counts = {"fell behind": fell, "moved up": len(displaced) - fell}
    return "".join(f" {counted(count, 'other')} {verb}." for verb, count in counts.items() if count)


def _with_short_names(row: Row) -> str:
    """A long name would leave no room in its line for what happened."""
    text = sentence(row)
    for name in (row["username"], row["caused_by_username"], row["previous_username"]):
        if name and len(name) > _LONGEST_NAME:
            text = text.replace(name, name[:_LONGEST_NAME] + "…")
    return text


def _move(row: Row, by: str = "") -> tuple[object, ...]:
    """One user's move on one board, or in one collection's standings, in one job."""
    place = (row[name] for name in ("job_id", "definition", "collection", "gpu", "stack_version"))
    return *place, row[f"{by}user_id"], row[f"{by}username"]


def _is_displaced(row: Row) -> bool:
    return row["caused_by_username"] is not None and _move(row, by="caused_by_") != _move(row)


def _is_followed(row: Row, feed: Feed) -> bool:
    return any(
        row["user_id"] == user.user_id and (user.user_id is not None or row["username"] == user.username)
        for user in feed.users
    )


def _weight(row: Row, feed: Feed) -> tuple[bool, int, int, int]:
    """What happened to the users who are followed comes first, and of changes of rank the highest and the newest."""
    best_rank = min(filter(None, (row["rank"], row["previous_rank"])), default=0)
    return not _is_followed(row, feed), -kind_named(row["kind"]).weight, best_rank, -row["cursor"]
