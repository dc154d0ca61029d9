"""The JSON that is posted: `text` for a chat, and `events` for a program."""

import re
from collections.abc import Iterator

from pipeline.queries.connection import Row
from pipeline.queries.feed import Feed
from pipeline.render.feed import sentence
from pipeline.text.escaping import printable
from pipeline.text.formatting import counted
from pipeline.text.sql_values import as_json
from warehouse.feed.kinds import kind_named

_MOST_LINES = 12
_LONGEST_NAME = 40
_LONGEST_LINE = 280  # With the lines above, a text stays under the 4,000 characters of one post.

# Slack has no way to escape formatting, so those characters become look-alikes.
_REPLACED = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "(", "]": ")", "`": "'", "*": "\u2217", "~": "\u223c"}
)
# A zero-width space after these breaks up a mention, a hashtag, a URL, an emoji's name and a bare domain.
_JOINING = re.compile(r"[@#]|:(?=\S)|[.\u3002](?=[^\W\d])")


def message(feed: Feed, cursor: int, *, with_events: bool = True) -> str:
    """`cursor` is where the next message starts."""
    events = list(feed.rows) if with_events else []
    omitted = feed.total - len(events)
    text = "\n".join(_lines(feed))
    return as_json({"text": text, "after": feed.after, "cursor": cursor, "omitted": omitted, "events": events})


def harmless(text: str) -> str:
    """One line that mentions nobody and links nowhere, in Slack and in Mattermost."""
    line = _JOINING.sub("\\g<0>\u200b", printable(text)).translate(_REPLACED)
    return line if len(line) <= _LONGEST_LINE else re.sub(r"&\w*$", "", line[:_LONGEST_LINE]) + "…"


def _lines(feed: Feed) -> Iterator[str]:
    kinds = sorted(map(kind_named, feed.counts), key=lambda kind: -kind.weight)
    counts = (counted(feed.counts[kind.name], kind.noun) for kind in kinds)
    yield f"New on the leaderboard: {', '.join(counts)}."
    records = {_move(row) for row in feed.rows if row["kind"] == "record"}
    rows = [row for row in feed.rows if row["kind"] != "rank_changed" or _move(row) not in records]
    chosen = sorted(rows, key=lambda row: _weight(row, feed))[:_MOST_LINES]
    yield from (f"• {harmless(_with_short_names(row))}" for row in sorted(chosen, key=lambda row: row["cursor"]))
    if len(chosen) < len(rows) or len(feed.rows) < feed.total:
        yield f"There is more: `pipeline feed --after {feed.after}` lists it all."


def _with_short_names(row: Row) -> str:
    """A long name would leave no room in its line for what happened."""
    text = sentence(row)
    for name in (row["username"], row["caused_by_username"], row["previous_username"]):
        if name and len(name) > _LONGEST_NAME:
            text = text.replace(name, name[:_LONGEST_NAME] + "…")
    return text


def _move(row: Row) -> tuple[object, ...]:
    """A record comes with a change of rank that says the same."""
    return tuple(row[name] for name in ("job_id", "definition", "gpu", "stack_version", "user_id", "username"))


def _weight(row: Row, feed: Feed) -> tuple[bool, int, int, int]:
    """What happened to the users who are followed comes first, and of changes of rank the highest and the newest."""
    is_theirs = any(user.user_id == row["user_id"] for user in feed.users)
    best_rank = min(filter(None, (row["rank"], row["previous_rank"])), default=0)
    return not is_theirs, -kind_named(row["kind"]).weight, best_rank, -row["cursor"]
