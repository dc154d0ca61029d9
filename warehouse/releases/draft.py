"""The draft: the unpublished DuckDB file in which a job builds the next version of the warehouse."""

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

# storage_version: DuckDB 1.4 must be able to open the file.
# recovery_mode: a draft needs no write-ahead log, since a crash discards the draft.
# row_group_size: DuckDB works on row groups in parallel, and by default the whole leaderboard would fit in one.
# block_size: each column takes at least a block, so by default even an empty warehouse would be 17 MB to copy and hash.
# With still smaller blocks, DuckDB leaves 64-bit numbers and times uncompressed.
_OPTIONS = "storage_version 'v1.4.0', recovery_mode 'no_wal_writes', row_group_size 16384, block_size 65536"

# Drops every model (derived table, view or macro) by the file's own catalog, since another version may have built it.
_DROPS_OF_ALL_MODELS = """
select 'drop schema core cascade;'
union select format('drop view "{}";', view_name) from duckdb_views() where database_name = 'draft' and not internal
union select format('drop {} "{}";', if(function_type = 'macro', 'macro', 'macro table'), function_name)
from duckdb_functions() where database_name = 'draft' and not internal
"""


@contextmanager
def open_draft(path: Path, base: Path | None = None, *, keep_views: bool = False) -> Iterator[DuckDBPyConnection]:
    """Open a copy of `base` without its models, or an empty warehouse. The file is complete when the block exits.

    `keep_views` drops only the stored tables, which saves time. Pass it only if the same models built `base`.
    """
    if base is not None:
        shutil.copyfile(base, path)
    config: dict[str, Any] = {
        **OFFLINE,
        "temp_directory": str(path.with_suffix(".spill")),
        "preserve_insertion_order": False,
        "checkpoint_threshold": "1TB",  # Turns automatic checkpoints off.
    }
    with duckdb.connect(config=config) as connection:
        connection.execute(f"attach {path_literal(path)} as draft ({_OPTIONS})")
        connection.execute("use draft; set enable_progress_bar = false")
        if base is None:
            create_facts(connection)
        else:
            _drop_models(connection, keep_views)
        yield connection
        connection.execute("checkpoint draft")


def _drop_models(connection: DuckDBPyConnection, keep_views: bool) -> None:
    if keep_views:
        drops = [f"drop table {model.sql_name};" for model in models() if model.storage == "table"]
    else:
        drops = [drop for (drop,) in connection.execute(_DROPS_OF_ALL_MODELS).fetchall()]
    # Only a checkpoint frees a dropped table's blocks. Without it, the file would keep room for the old models too.
    connection.execute(f"{''.join(drops)} checkpoint draft")
