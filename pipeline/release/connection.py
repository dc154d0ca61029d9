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
from warehouse.archive.journal import has_published
from warehouse.archive.layout import DataDir
from warehouse.releases.publishing import matches_name
from warehouse.releases.reader import (
    DamagedWarehouseError,
    NoWarehouseError,
    Opener,
    PrivateCopy,
    open_apart,
    open_copy,
    open_published,
)


@contextmanager
def open_warehouse(data_dir: DataDir) -> Iterator[DuckDBPyConnection]:
    """The published release or, if this machine lacks it or another version built it, a temporary build."""
    with ExitStack() as stack, _open(data_dir, stack, open_copy) as connection:
        yield connection


def connect_to(data_dir: DataDir) -> DuckDBPyConnection:
    """The same, for the caller to close. An open file stays readable when its folder is removed."""
    with ExitStack() as stack:
        return _open(data_dir, stack, open_apart)


def _open(data_dir: DataDir, stack: ExitStack, opener: Opener) -> DuckDBPyConnection:
    try:
        connection, copy = open_published(data_dir, opener)
    except NoWarehouseError:
        if not has_published(data_dir):
            raise
        return opener(_stand_in(data_dir, stack, None, "only the archive is here"))
    if has_published(data_dir, copy.progress.journal_offset):
        connection.close()
        if copy.path != data_dir.private_copy():  # That job has only just published.
            return _open(data_dir, stack, opener)
        return opener(_stand_in(data_dir, stack, copy, "this warehouse is older than the archive"))
    if copy.progress.fingerprint == fingerprint():
        stack.enter_context(_naming_damage(copy.path))
        return connection
    connection.close()
    from warehouse.archive.read_log import check_read_log

    check_read_log(data_dir, copy.progress.log_offset)
    return opener(_stand_in(data_dir, stack, None, "another version of pipeline built this warehouse"))


def _stand_in(data_dir: DataDir, stack: ExitStack, older: PrivateCopy | None, reason: str) -> Path:
    from pipeline.release.restore import build_published  # Slow to import, and rarely needed.

    log.warning(f"{reason}, so answers are slow until the next job or `rebuild`")
    folder = stack.enter_context(TemporaryDirectory(prefix="pipeline-"))
    return build_published(data_dir, Path(folder), older if older and matches_name(older.path) else None)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """DuckDB notices a changed byte only in the query that reads it."""
    try:
        yield
    except (duckdb.Error, PipelineError) as error:
        if path.exists() and not matches_name(path):
            raise DamagedWarehouseError(path) from error
        raise
