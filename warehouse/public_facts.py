"""Copy the public rows in the schema `facts` of a release (a published warehouse), by sql/public_facts.sql."""

from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from warehouse.quoting import path_literal
from warehouse.releases.settings import OFFLINE

_RULES = Path(__file__).with_name("sql") / "public_facts.sql"

# public_facts.sql puts the shareable rows of a facts table under the same name in `shared`. A table that it omits stays
# empty in the copy, and a column that it omits stays null.
_TABLES_WITH_A_RULE = """
select table_name from information_schema.tables where table_catalog = 'shared'
intersect
select table_name from information_schema.tables where table_catalog = 'published' and table_schema = 'facts'
order by all
"""


class Hidden(NamedTuple):
    """Submissions and board rows to leave out of a past release's export, because they are no longer public."""

    submission_ids: list[int]
    board_rows: list[int]  # Hashes of the rows' fields, so a row has the same id in the past release and in today's.


def copy_public_facts(
    connection: DuckDBPyConnection, release: Path, known_stacks: list[str], include_notes: bool, also: Hidden | None
) -> None:
    """Fill the connection's empty facts tables with the release's public facts, except for the rows in `also`."""
    _apply_rules(connection, release, known_stacks, include_notes, also or Hidden([], []))
    for (table,) in connection.execute(_TABLES_WITH_A_RULE).fetchall():
        connection.execute(f"insert into facts.{table} by name from shared.{table}")
    connection.execute("detach shared; detach published")


def hidden_since(past: Path, today: Path) -> Hidden | None:
    """The submissions and board rows that are not public today. None if the past release would share none of them."""
    ids, rows = _values(
        today,
        "select submission_id from shared.hidden_ids",
        "select content_id from published.facts.board_rows semi join shared.hidden_rows using (row_id)",
    )
    past_ids, past_rows = _values(
        past, "select submission_id from shared.submissions", "select content_id from shared.board_rows"
    )
    return Hidden(sorted(ids), sorted(rows)) if ids & past_ids or rows & past_rows else None


def _values(release: Path, *queries: str) -> list[set[int]]:
    with duckdb.connect(config=OFFLINE) as connection:
        _apply_rules(connection, release, [], False, Hidden([], []))
        return [{value for (value,) in connection.execute(query).fetchall()} for query in queries]


def _apply_rules(
    connection: DuckDBPyConnection, release: Path, known_stacks: list[str], include_notes: bool, also: Hidden
) -> None:
    connection.execute(f"attach {path_literal(release)} as published (read_only); attach ':memory:' as shared")
    connection.execute("set variable known_stacks = ?::varchar[]", [known_stacks])
    connection.execute("set variable include_notes = ?", [include_notes])
    connection.execute("set variable later_hidden_ids = ?::bigint[]", [also.submission_ids])
    connection.execute("set variable later_hidden_rows = ?::bigint[]", [also.board_rows])
    connection.execute(_RULES.read_text(encoding="utf-8"))
