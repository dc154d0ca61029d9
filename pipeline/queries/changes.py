"""The query for `pipeline changes`, which lists what has happened on the leaderboard, such as new first places."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pipeline.queries import lookup
from pipeline.queries.completeness import Completeness
from pipeline.queries.connection import Rows, Warehouse
from pipeline.text.name_matching import User

_CHANGES = """
    select * from changes
    where happened_at >= $1 and (
        len($2::varchar[][]) = 0
        or list_contains($2, [user_id::varchar, username])
        or list_contains($2, [other_user_id::varchar, other_username])
    )
    order by happened_at desc, definition, gpu, stack_version, kind desc, rank, username, detail
    limit $3
"""


class Changes(NamedTuple):
    rows: Rows
    since: datetime | None
    users: list[User]
    has_more: bool


def changes(warehouse: Warehouse, since: datetime | None, who: Sequence[str], limit: int | None) -> Changes:
    """The changes, newest first. If `who` names users, only the changes that they caused or that affected them."""
    lookup.kernel_ids(warehouse)  # Called only because it raises if the warehouse is empty.
    users = lookup.find_users(warehouse, who)
    keys = [[None if user.user_id is None else str(user.user_id), user.username] for user in users]
    one_more = limit + 1 if limit else None
    rows = warehouse.rows(_CHANGES, since or datetime.min, keys, one_more)
    columns = (name for name in rows.columns if name != "detail_parts")  # Programs get `detail`, the whole sentence.
    shown, has_more = rows[: limit or None], len(rows) == one_more
    # Warn of missing data over the period that the rows cover. If the limit cut the list, start just before the oldest
    # row, since we know that a result took first place only if we have all the results that came before it.
    start = shown[-1]["happened_at"] - timedelta(microseconds=1) if has_more else since
    return Changes(Rows(columns, shown, Completeness(warehouse).of_everything(start)), since, users, has_more)
