"""Further sessions on an open database, for work beside the main one."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection


def cursor_of(connection: DuckDBPyConnection) -> DuckDBPyConnection:
    database = connection.execute("select current_database()").fetchall()[0][0]
    return connection.cursor().execute(f'use "{database}"; set enable_progress_bar = false')


def stream_rows(connection: DuckDBPyConnection, query: str) -> Iterator[Any]:
    """The rows of a query, fetched a batch at a time."""
    with cursor_of(connection) as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(10_000):
            yield from rows
