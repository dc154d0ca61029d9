"""Keep a build's memory low, without letting our own limit fail the build.

By default, DuckDB caches all that it reads or writes until it has most of the machine's memory. Under a limit it spills
to disk instead, but some work cannot spill. So the limit starts low, and a statement that runs out of memory is retried
under the next higher limit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import duckdb
from duckdb import DuckDBPyConnection

LIMITS_MB = (380, 480, 600, 900, 1800, 3600)

_DEFAULT_BYTES = "select parse_formatted_bytes(current_setting('memory_limit'))"


@contextmanager
def saving_memory(connection: DuckDBPyConnection) -> Iterator[Callable[[str], None]]:
    """Yield a function that runs a statement under rising memory limits. The last try has DuckDB's default limit."""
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
        with suppress(duckdb.FatalException):  # Do not hide the earlier error that broke the database.
            connection.execute("reset memory_limit")
