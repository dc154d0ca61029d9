"""The news: records, overtakes, disqualifications, withdrawals, renames and moved bounds."""

from datetime import datetime
from itertools import groupby
from operator import itemgetter

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.query import Row, fetch
from pipeline.naming import User
from pipeline.render.formats import Format
from pipeline.render.spelling import spell_minute

_TABLE_LIMIT = 50
_OF_USER = """
    (user_id is not distinct from $2 and username = $3)
    or (other_user_id is not distinct from $2 and other_username = $3)
"""
_NEWEST_FIRST = "happened_at desc, definition, gpu, stack_version, kind desc, rank, username, detail"


def print_changes(
    connection: DuckDBPyConnection, since: datetime | None, who: str | None, limit: int | None, format: Format
) -> None:
    """With a user: what they did, and what was done to them."""
    lookup.kernel_ids(connection)  # Refuses an empty warehouse.
    user = None if who is None else lookup.find_user(connection, who)
    if limit is None and since is None and format is Format.TABLE:
        limit = _TABLE_LIMIT
    rows = fetch(
        connection,
        f"""select * from changes where happened_at >= $1 and ($3 is null or {_OF_USER})
        order by {_NEWEST_FIRST} limit $4""",
        since or datetime.min,
        user and user.user_id,
        user and user.username,
        limit + 1 if limit else None,
    )
    has_more = bool(limit and rows[limit:])
    if has_more:
        rows.pop()
    if format is not Format.TABLE:
        display.print_records(rows, format)
        return

    _print_feed(rows, since, user)
    if has_more:
        print(f"\nThese are the newest {limit:,}; --limit 0 shows all.")


def _print_feed(rows: list[Row], since: datetime | None, user: User | None) -> None:
    scope = (f" for {user}" if user else "") + (f" since {spell_minute(since)} UTC" if since else "")
    display.print_prose(f"Changes{scope}, newest first" if rows else f"No changes{scope}.")
    for (moment, *group), news in groupby(rows, itemgetter("happened_at", "definition", "gpu", "stack_version")):
        print()
        display.print_heading("    ".join([spell_minute(moment), " · ".join(filter(None, group))]).rstrip())
        for (kind, *_), alike in groupby(news, itemgetter("kind", "user_id", "username", "submission_id")):
            display.print_prose(_as_one_sentence(list(alike)), lead=f"  {kind:<16}  ")


def _as_one_sentence(rows: list[Row]) -> str:
    """One result often passes several users at once."""
    if rows[0]["kind"] != "overtake" or len(rows) == 1:
        return " ".join(row["detail"] for row in rows)
    *others, last = (row["other_username"] for row in rows)
    before, _, after = rows[0]["detail"].rpartition(others[0] + " to take")
    return f"{before}{', '.join(others)} and {last} to take{after}"
