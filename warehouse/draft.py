"""The private file in which a job builds the next release."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from warehouse.migrate import migrate
from warehouse.reader import OFFLINE

# Past this, DuckDB spills to the scratch folder, which keeps a job's memory flat as the data grows.
_MEMORY_LIMIT = "560MB"
_MAX_THREADS = 4


@contextmanager
def open_draft(path: Path, base: Path | None) -> Iterator[DuckDBPyConnection]:
    """A copy of `base`, or an empty warehouse, in the current format. On leaving, the file is complete."""
    if base is not None:
        shutil.copyfile(base, path)
    settings = {"memory_limit": _MEMORY_LIMIT, "temp_directory": str(path.with_suffix(".spill"))}
    with duckdb.connect(config=OFFLINE | settings | {"preserve_insertion_order": False}) as connection:
        connection.execute(
            f"set enable_progress_bar = false; set threads = least({_MAX_THREADS}, {_threads(connection)})"
        )
        # DuckDB 1.4 must be able to open it. A draft needs no write-ahead log: after a crash it is thrown away.
        quoted = str(path.absolute()).replace("'", "''")
        connection.execute(f"attach '{quoted}' as draft (storage_version 'v1.4.0', recovery_mode 'no_wal_writes')")
        connection.execute("use draft; set checkpoint_threshold = '1TB'")
        migrate(connection)
        yield connection
        connection.execute("checkpoint draft")


def _threads(connection: DuckDBPyConnection) -> int:
    return int(connection.execute("select current_setting('threads')").fetchall()[0][0])
