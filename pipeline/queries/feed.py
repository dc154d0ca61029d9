"""Queries on the feed: the events that jobs have announced, numbered in that order by `cursor`."""

from collections.abc import Sequence
from typing import NamedTuple

from pipeline.queries import lookup
from pipeline.queries.connection import Rows, Warehouse
from pipeline.text.name_matching import User, resolve_choice
from warehouse.feed.kinds import KINDS

_EVENTS = """
    from feed
    where cursor > $1 and (
        len($2::bigint[]) + len($3::varchar[]) = 0
        or list_has_any($2, [user_id, caused_by_user_id])
        or (user_id is null and list_contains($3, username))
        or (caused_by_user_id is null and list_contains($3, caused_by_username))
        or (kind = 'bound_moved' and definition_id in (
            select definition_id from leaderboard inner join core.known_definitions using (definition)
            where list_contains($2, user_id) or (user_id is null and list_contains($3, username))
        ))
    )
    and (len($4::varchar[]) = 0 or list_has_any($4, [definition_id::varchar, definition]))
    and (len($5::varchar[]) = 0 or list_contains($5, kind))
    and coalesce(least(rank, previous_rank) <= $6::bigint, true)
"""


class Filters(NamedTuple):
    """An event must pass every filter that is set."""

    # Keeps events that these users caused or that concern them, and changes to the scoring of kernels where they rank.
    users: Sequence[User] = ()
    kernels: Sequence[str] = ()  # Kernel ids, which survive a rename. A kernel without an id is given by name.
    kinds: Sequence[str] = ()
    top: int | None = None  # 3 keeps moves into, within or out of the top 3, and all events without a rank.


class Feed(NamedTuple):
    rows: Rows
    after: int
    users: Sequence[User]
    counts: dict[str, int]  # The number of matching events of each kind, before the limit is applied.

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def find_filters(
    warehouse: Warehouse, users: Sequence[str], kernels: Sequence[str], kinds: Sequence[str], top: int | None
) -> Filters:
    """Resolves command-line arguments to filters.

    Kernels and kinds are sorted and spelled one way, because `pipeline notify` names its cursor file after them.
    """
    ids = lookup.kernel_ids(warehouse) if kernels else {}
    names = {lookup.find_kernel(warehouse, text) for text in kernels}
    return Filters(
        lookup.find_users(warehouse, users, may_be_new=True),
        sorted(name if ids[name] is None else str(ids[name]) for name in names),
        sorted({resolve_choice(text, "kind", KINDS) for text in kinds}),
        top,
    )


def feed(warehouse: Warehouse, after: int, filters: Filters, limit: int | None, *, newest: bool = False) -> Feed:
    """The events after the cursor `after`, oldest first. `limit` keeps the oldest, unless `newest` is set."""
    ids = [user.user_id for user in filters.users if user.user_id is not None]
    names = [user.username for user in filters.users if user.user_id is None]
    asked = after, ids, names, list(filters.kernels), list(filters.kinds), filters.top
    chosen = f"{_EVENTS} order by cursor {'desc' if newest else 'asc'} limit $7"
    rows = warehouse.rows(f"from ({chosen}) order by cursor", *asked, limit or None)
    counts = warehouse.rows(f"select kind, count(*) as n {_EVENTS} group by kind order by n, kind", *asked)
    return Feed(rows, after, filters.users, {row["kind"]: row["n"] for row in counts})


def last_cursor(warehouse: Warehouse) -> int:
    return int(warehouse.value("select coalesce(max(cursor), 0) from feed"))
