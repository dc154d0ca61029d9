"""The one way in for everything that reads the warehouse."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.release.fingerprint import fingerprint
from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir
from warehouse.releases.publishing import matches_name
from warehouse.releases.reader import DamagedWarehouseError, Opener, open_apart, open_copy, open_published


@contextmanager
def open_warehouse(data_dir: DataDir) -> Iterator[DuckDBPyConnection]:
    """The published release or, between an upgrade and its first job, a temporary build of the archive."""
    with ExitStack() as stack, _open(data_dir, stack, open_copy) as connection:
        yield connection


def connect_to(data_dir: DataDir) -> DuckDBPyConnection:
    """The same, for the caller to close. An open file stays readable when its folder is removed."""
    with ExitStack() as stack:
        return _open(data_dir, stack, open_apart)


def _open(data_dir: DataDir, stack: ExitStack, opener: Opener) -> DuckDBPyConnection:
    connection, copy = open_published(data_dir, opener)
    if copy.progress.fingerprint == fingerprint():
        stack.enter_context(_naming_damage(copy.path))
        return connection
    connection.close()
    # These are slow to import, and rarely needed.
    from pipeline.release.build import build_from_archive
    from warehouse.archive.read_log import check_read_log

    check_read_log(data_dir, copy.progress.log_offset)
    log.warning("another version of pipeline built this warehouse, so answers are slow until the next job or `rebuild`")
    folder = stack.enter_context(TemporaryDirectory(prefix="pipeline-"))
    return opener(build_from_archive(data_dir, Path(folder)))


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """DuckDB notices a changed byte only in the query that reads it."""
    try:
        yield
    except (duckdb.Error, PipelineError) as error:
        if path.exists() and not matches_name(path):
            raise DamagedWarehouseError(path) from error
        raise
