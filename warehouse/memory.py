"""Keep a build's memory low, without ever failing it on a limit of our own.

Left alone, DuckDB keeps all that it has read or written until it has most of the machine's memory. Under a limit it
moves that to disk instead, but some work cannot be moved. So the limit starts low, and is raised whenever a statement
does not fit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import duckdb
from duckdb import DuckDBPyConnection

LIMITS_MB = (380, 480, 600, 900, 1800, 3600)

_DEFAULT_BYTES = "select parse_formatted_bytes(current_setting('memory_limit'))"


@contextmanager
def saving_memory(connection: DuckDBPyConnection) -> Iterator[Callable[[str], None]]:
    """Yields a function that runs one statement. It fails only if DuckDB's own limit, the machine's, is too low too."""
    [(default_bytes,)] = connection.execute(_DEFAULT_BYTES).fetchall()
    limits = [limit for limit in LIMITS_MB if limit * 10**6 < default_bytes]

    def execute(statement: str) -> None:
        while limits:
            with suppress(duckdb.OutOfMemoryException):
                connection.execute(f"set memory_limit = '{limits[0]}MB';\n{statement}")
                return
            limits.pop(0)
        connection.execute(f"reset memory_limit;\n{statement}")

    try:
        yield execute
    finally:
        with suppress(duckdb.FatalException):  # The error that broke the database is the one to report.
            connection.execute("reset memory_limit")
