"""The tables of facts, from which the SQL models are built."""

from pathlib import Path

from duckdb import DuckDBPyConnection


def create_facts(connection: DuckDBPyConnection) -> None:
    connection.execute((Path(__file__).with_name("sql") / "facts.sql").read_text(encoding="utf-8"))
