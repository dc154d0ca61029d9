"""The news: records, overtakes, disqualifications, withdrawals, renames and moved bounds."""

from datetime import datetime
from typing import NamedTuple

from pipeline.naming import User
from pipeline.queries import lookup
from pipeline.queries.connection import Rows, Warehouse

_CHANGES = """
    select * from changes
    where happened_at >= $1 and (
        $3 is null
        or (user_id is not distinct from $2 and username = $3)
        or (other_user_id is not distinct from $2 and other_username = $3)
    )
    order by happened_at desc, definition, gpu, stack_version, kind desc, rank, username, detail
    limit $4
"""


class Changes(NamedTuple):
    rows: Rows
    since: datetime | None
    user: User | None
    has_more: bool


def changes(warehouse: Warehouse, since: datetime | None, who: str | None, limit: int | None) -> Changes:
    """Newest first. With a user: what they did, and what was done to them."""
    lookup.kernel_ids(warehouse)  # Refuses an empty warehouse.
    user = None if who is None else lookup.find_user(warehouse, who)
    one_more = limit + 1 if limit else None
    rows = warehouse.rows(_CHANGES, since or datetime.min, user and user.user_id, user and user.username, one_more)
    columns = (name for name in rows.columns if name != "detail_parts")  # Programs get `detail`, the whole sentence.
    return Changes(Rows(columns, rows[: limit or None]), since, user, has_more=len(rows) == one_more)
