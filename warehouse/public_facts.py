"""Copy the public facts of a release, by the rules in sql/public_facts.sql."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.quoting import path_literal

_RULES = Path(__file__).with_name("sql") / "public_facts.sql"

# A table without a rule stays empty, and a column that its rule leaves out stays null.
_TABLES_WITH_A_RULE = """
select table_name from information_schema.tables where table_catalog = 'shared'
intersect
select table_name from information_schema.tables where table_catalog = 'published' and table_schema = 'facts'
order by all
"""


def copy_public_facts(
    connection: DuckDBPyConnection, release: Path, known_stacks: list[str], *, include_notes: bool
) -> None:
    """Into the connection's own tables of facts, which are empty."""
    connection.execute(f"attach {path_literal(release)} as published (read_only); attach ':memory:' as shared")
    connection.execute("set variable known_stacks = ?", [known_stacks])
    connection.execute("set variable include_notes = ?", [include_notes])
    connection.execute(_RULES.read_text(encoding="utf-8"))
    for (table,) in connection.execute(_TABLES_WITH_A_RULE).fetchall():
        connection.execute(f"insert into facts.{table} by name from shared.{table}")
    connection.execute("detach shared; detach published")
