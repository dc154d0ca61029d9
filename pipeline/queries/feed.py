"""What the pipeline learned, in the order in which it learned it."""

from collections.abc import Sequence
from typing import NamedTuple

from pipeline.queries.connection import Rows, Warehouse
from pipeline.text.name_matching import User

_EVENTS = """
    from feed
    where cursor > $1 and (
        len($2::bigint[]) + len($3::varchar[]) = 0
        or list_has_any($2, [user_id, caused_by_user_id])
        or (user_id is null and list_contains($3, username))
        or (caused_by_user_id is null and list_contains($3, caused_by_username))
    )
"""


class Feed(NamedTuple):
    rows: Rows
    after: int
    users: Sequence[User]
    counts: dict[str, int]  # By kind, of all the events that were asked for, whatever the limit.

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def feed(warehouse: Warehouse, after: int, users: Sequence[User], limit: int | None, *, newest: bool = False) -> Feed:
    """Oldest first. With users: what happened to them, and what they caused. A limit keeps the oldest or `newest`."""
    ids = [user.user_id for user in users if user.user_id is not None]
    names = [user.username for user in users if user.user_id is None]
    chosen = f"{_EVENTS} order by cursor {'desc' if newest else 'asc'} limit $4"
    rows = warehouse.rows(f"from ({chosen}) order by cursor", after, ids, names, limit or None)
    counts = warehouse.rows(f"select kind, count(*) as n {_EVENTS} group by kind order by n, kind", after, ids, names)
    return Feed(rows, after, users, {row["kind"]: row["n"] for row in counts})


def last_cursor(warehouse: Warehouse) -> int:
    """0 while the feed is empty."""
    cursor: int = warehouse.column("select coalesce(max(cursor), 0) from feed")[0]
    return cursor
