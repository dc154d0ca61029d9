"""Build the message that `notify` posts: a text for people, and JSON with that text and the events for programs.

Users choose their own names, so the text is altered to keep a name from formatting it, linking, or mentioning anyone.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from pipeline.queries.connection import Row
from pipeline.queries.feed import Feed
from pipeline.render.feed import sentence
from pipeline.text.escaping import printable
from pipeline.text.formatting import counted
from pipeline.text.name_matching import User
from pipeline.text.sql_values import as_json
from warehouse.feed.kinds import kind_named

_LONGEST_TEXT = 1990  # Discord takes 2,000 characters, and a chat may add a few around the first line.
_MOST_LINES = 12
_LONGEST_NAME = 40
_LONGEST_LINE = 400

_MOVES = ("record", "rank_changed")

# Chat services have no common way to escape formatting characters, so each is replaced by a look-alike.
_FORMATTING = str.maketrans({"[": "(", "]": ")", "`": "'", "*": "\u2217", "~": "\u223c"})
_ANGLE_BRACKETS = str.maketrans("<>", "\u2039\u203a")
# A zero-width space goes after each match, so that chats see no mention, hashtag, HTML entity, URL, :emoji: or domain.
_JOINING = re.compile(r"[@#]|&(?=\w)|:(?=\S)|[.\u3002](?=[^\W\d])")


class Health(NamedTuple):
    alarm: str | None  # Why `status --max-age` fails, if it does.
    has_changed: bool  # That check has started or stopped failing since the last message.


class Message(NamedTuple):
    news: Feed | None = None  # None if the feed cannot be read.
    cursor: int | None = None  # The feed's last event. The next message starts after it.
    health: Health | None = None  # None without --max-age.

    @property
    def event_count(self) -> int:
        return self.news.total if self.news else 0

    @property
    def is_empty(self) -> bool:
        return not self.event_count and not (self.health and self.health.has_changed)


def payload(message: Message, *, with_events: bool = True) -> str:
    """The JSON, as Slack and Mattermost take it."""
    news, health = message.news, message.health
    events = list(news.rows) if news and with_events else []
    return as_json(
        {
            "text": message_text(message, fits_any_chat, lambda line: escape(line, quote=False)),
            "after": news.after if news else None,
            "cursor": message.cursor,
            "omitted": message.event_count - len(events),
            "events": events,
            "is_stale": bool(health.alarm) if health else None,
        }
    )


def fits_any_chat(text: str) -> bool:
    """Counts as the strictest chat would: in UTF-16, where an emoji is two units, and with CRLF for a line break."""
    return len(text.replace("\n", "\r\n").encode("utf-16-le")) // 2 <= _LONGEST_TEXT


def message_text(
    message: Message,
    fits: Callable[[str], bool],
    without_tags: Callable[[str], str] = lambda line: line.translate(_ANGLE_BRACKETS),
) -> str:
    """The text: any change in `health`, the count of events by kind, and the main events that fit.

    `without_tags` escapes or replaces < and >, so that the receiver does not read them as markup.
    """
    lines = [without_tags(sanitize(line)) for line in _health_lines(message.health)]
    if message.news and message.news.total:
        lines.append(_heading(message.news))
        lines += _event_lines(message.news, lambda more: fits("\n".join([*lines, *more])), without_tags)
    text = "\n".join(lines)
    while len(text) > 1 and not fits(text):  # An SMS may be too short even for the first lines.
        text = text[:-2] + "…"
    return text


def _health_lines(health: Health | None) -> list[str]:
    if health is None or not health.has_changed:
        return []
    if health.alarm:
        return ["The collector needs attention.", f"Reason: {health.alarm}."]
    return ["The collector is working again.", "The data is current."]


def _heading(feed: Feed) -> str:
    kinds = sorted(map(kind_named, feed.counts), key=lambda kind: -kind.weight)
    counts = (counted(feed.counts[kind.name], kind.noun) for kind in kinds)
    return f"New on the leaderboard: {', '.join(counts)}."


def _event_lines(feed: Feed, fit: Callable[[list[str]], bool], without_tags: Callable[[str], str]) -> list[str]:
    """A line for each of the most important events, in feed order. If any are left out, a last line says so."""
    events = sorted(fold_rank_changes(feed.rows, feed.users), key=lambda pair: _weight(pair[0], feed.users))
    candidates = {
        row["cursor"]: "• " + without_tags(sanitize(_with_short_names(row) + summary_of(displaced)))
        for row, displaced in events[:_MOST_LINES]
    }
    if len(candidates) == len(events) and len(feed.rows) == feed.total and fit(list(candidates.values())):
        return [candidates[cursor] for cursor in sorted(candidates)]
    more = f"There is more: `pipeline feed --after {feed.after}` lists it all."
    chosen: dict[int, str] = {}
    for cursor, line in candidates.items():
        if fit([*chosen.values(), line, more]):
            chosen[cursor] = line
    return [*(chosen[cursor] for cursor in sorted(chosen)), more] if fit([more]) else []


def sanitize(text: str) -> str:
    """Shorten a line and break up its mentions, links and formatting. The caller must still deal with < and >."""
    line = _JOINING.sub("\\g<0>\u200b", printable(text)).translate(_FORMATTING)
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"


def fold_rank_changes(events: Sequence[Row], followed: Sequence[User] = ()) -> list[tuple[Row, list[Row]]]:
    """Each event that gets a line, with the rank changes of other users that are folded into that line.

    If user A climbs from fifth to second, the three users who each lose a place are only counted: "3 others fell
    behind." A user in `followed` keeps a line of their own. If A sets a record, A's own rank change gets no line.
    """
    records = {_move(row) for row in events if row["kind"] == "record"}
    rows = [row for row in events if row["kind"] != "rank_changed" or _move(row) not in records]
    own_moves = {_move(row): row["cursor"] for row in rows if row["kind"] in _MOVES and not _is_displaced(row)}
    kept, displaced = [], defaultdict(list)
    for row in rows:
        cause = own_moves.get(_move(row, by="caused_by_"))
        if cause and row["kind"] == "rank_changed" and _is_displaced(row) and not _is_followed(row, followed):
            displaced[cause].append(row)
        else:
            kept.append(row)
    return [(row, displaced[row["cursor"]]) for row in kept]


def summary_of(displaced: list[Row]) -> str:
    fell = sum(row["rank"] is None or row["rank"] > (row["previous_rank"] or row["rank"]) for row in displaced)
    counts = {"fell behind": fell, "moved up": len(displaced) - fell}
    return "".join(f" {counted(count, 'other')} {verb}." for verb, count in counts.items() if count)


def _with_short_names(row: Row) -> str:
    """The event's sentence with long names shortened, so that they leave room in the line for what happened."""
    text = sentence(row)
    for name in (row["username"], row["caused_by_username"], row["previous_username"]):
        if name and len(name) > _LONGEST_NAME:
            text = text.replace(name, name[:_LONGEST_NAME] + "…")
    return text


def _move(row: Row, by: str = "") -> tuple[object, ...]:
    """Identifies one user's move on one board, or in standings, in one job.

    With `by="caused_by_"`, the user is the one who caused the event.
    """
    place = (row[name] for name in ("job_id", "definition", "collection", "gpu", "stack_version"))
    return *place, row[f"{by}user_id"], row[f"{by}username"]


def _is_displaced(row: Row) -> bool:
    return row["caused_by_username"] is not None and _move(row, by="caused_by_") != _move(row)


def _is_followed(row: Row, followed: Sequence[User]) -> bool:
    return any(
        row["user_id"] == user.user_id and (user.user_id is not None or row["username"] == user.username)
        for user in followed
    )


def _weight(row: Row, followed: Sequence[User]) -> tuple[bool, int, int, int]:
    """A sort key: events of users named with --user first, then by the kind's weight, the best rank, and the newest."""
    best_rank = min(filter(None, (row["rank"], row["previous_rank"])), default=0)
    return not _is_followed(row, followed), -kind_named(row["kind"]).weight, best_rank, -row["cursor"]
