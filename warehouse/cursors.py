"""Read a long result in batches, while the connection goes on with other work."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection


def stream_rows(connection: DuckDBPyConnection, query: str) -> Iterator[dict[str, Any]]:
    [(database,)] = connection.execute("select current_database()").fetchall()
    with connection.cursor() as cursor:
        cursor.execute(f'use "{database}"; set enable_progress_bar = false')
        names = [column[0] for column in cursor.execute(query).description]
        while rows := cursor.fetchmany(10_000):
            yield from (dict(zip(names, row, strict=True)) for row in rows)
