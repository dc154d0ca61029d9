"""Rebuild the warehouse of a past snapshot. A snapshot is the archive's log of reads up to some line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.release.catch_up import warehouse_at
from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir
from warehouse.archive.snapshots import point_of_snapshot
from warehouse.releases.reader import open_copy
from warehouse.releases.settings import OFFLINE


@contextmanager
def open_snapshot(data_dir: DataDir, name: str) -> Iterator[DuckDBPyConnection]:
    """Open a temporary warehouse, with the jobs and announced events as of the snapshot's first publication."""
    if data_dir.is_export():
        raise PipelineError(f"{data_dir.root} is an export: only the collector's archive can build a snapshot again")
    with TemporaryDirectory(prefix="pipeline-") as folder:
        path = warehouse_at(data_dir, point_of_snapshot(data_dir, name), None, Path(folder))
        with duckdb.connect(path, config=OFFLINE) as connection:
            # A snapshot is named after its last read that added data. This version of pipeline may disagree with the
            # version that published it about which read that is. Keep the name that the user asked for.
            connection.execute("update facts.about set snapshot = ?", [name])
        with open_copy(path) as connection:
            yield connection
