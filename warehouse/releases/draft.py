"""The private file in which a job builds the next release."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from warehouse.facts import create_facts
from warehouse.models import models
from warehouse.quoting import path_literal
from warehouse.releases.settings import OFFLINE

# Past its limit DuckDB spills to the scratch folder. Not all work can spill, so the limit grows with the data.
_LEAST_MEMORY_BYTES = 380 * 10**6
_MEMORY_PER_INPUT_BYTE = 0.75
# DuckDB 1.4 must be able to open the file. A draft needs no write-ahead log, since a crash discards it. A row group is
# the unit of parallel work, and at its default size the whole leaderboard would fit in one. Each column takes at least
# a block, so at the default block size even an empty warehouse would be 17 MB to copy and hash. In blocks any
# smaller than these, DuckDB leaves 64-bit numbers and times uncompressed.
_OPTIONS = "storage_version 'v1.4.0', recovery_mode 'no_wal_writes', row_group_size 16384, block_size 65536"


@contextmanager
def open_draft(path: Path, base: Path | None, new_bytes: int) -> Iterator[DuckDBPyConnection]:
    """A copy of `base` without its stored models, or an empty warehouse. On leaving, the file is complete."""
    if base is not None:
        shutil.copyfile(base, path)
    input_bytes = new_bytes + (base.stat().st_size if base else 0)
    config: dict[str, Any] = {
        **OFFLINE,
        "memory_limit": f"{max(_LEAST_MEMORY_BYTES, int(input_bytes * _MEMORY_PER_INPUT_BYTE))}B",
        "temp_directory": str(path.with_suffix(".spill")),
        "preserve_insertion_order": False,
        "checkpoint_threshold": "1TB",  # Only the checkpoints that are asked for.
    }
    with duckdb.connect(config=config) as connection:
        connection.execute(f"attach {path_literal(path)} as draft ({_OPTIONS})")
        connection.execute("use draft; set enable_progress_bar = false")
        if base is None:
            create_facts(connection)
        else:
            _drop_models(connection)
        yield connection
        connection.execute("checkpoint draft")


def _drop_models(connection: DuckDBPyConnection) -> None:
    """Only a checkpoint frees a table's blocks. Without this one, the file would keep room for the old models too."""
    drops = (f"drop table {model.sql_name};" for model in models() if model.storage == "table")
    connection.execute(f"{''.join(drops)} checkpoint draft")
