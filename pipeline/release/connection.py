"""The one way in for everything that reads the warehouse."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.release.catch_up import reason_to_build, warehouse_at
from pipeline.release.fingerprint import fingerprint
from schemas.errors import PipelineError
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.points import Point, published_point
from warehouse.releases.exports import open_export
from warehouse.releases.publishing import matches_name
from warehouse.releases.reader import (
    DamagedWarehouseError,
    NoWarehouseError,
    Opener,
    PrivateCopy,
    open_copy,
    open_published,
)


@contextmanager
def open_warehouse(data_dir: DataDir) -> Iterator[DuckDBPyConnection]:
    """What the archive has published: the current release or, if this machine lacks it, a temporary build."""
    with ExitStack() as stack, connect_to(data_dir, stack, open_copy) as connection:
        yield connection


def connect_to(data_dir: DataDir, stack: ExitStack, opener: Opener) -> DuckDBPyConnection:
    """The same, for the caller to close. `stack` removes a temporary build, which stays readable while it is open."""
    if data_dir.is_export():
        return stack.enter_context(open_export(data_dir, opener, fingerprint()))
    archive_format(data_dir)
    connection, at_hand = open_published(data_dir, opener) or (None, None)
    point = published_point(data_dir)
    reason = reason_to_build(data_dir, point or Point(), at_hand)
    if connection and at_hand and not reason:
        stack.enter_context(_naming_damage(at_hand.path))
        return connection
    if connection:
        connection.close()
    if point is None:
        raise NoWarehouseError(data_dir)
    try:
        if not _is_replaced(data_dir, at_hand):
            log.warning(f"{reason}, so answers are slow until the next job or `pipeline refresh`")
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="pipeline-")))
            base = at_hand if at_hand and matches_name(at_hand.path) else None
            return opener(warehouse_at(data_dir, point, base, folder))
    except (OSError, duckdb.Error):
        if not _is_replaced(data_dir, at_hand):
            raise
    return connect_to(data_dir, stack, opener)


def _is_replaced(data_dir: DataDir, at_hand: PrivateCopy | None) -> bool:
    """Whether a job has published since the release was opened. That job also deletes the release's private copy."""
    return at_hand is not None and at_hand.path != data_dir.private_copy()


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """DuckDB notices a changed byte only in the query that reads it."""
    try:
        yield
    except (duckdb.Error, PipelineError) as error:
        if path.exists() and not matches_name(path):
            raise DamagedWarehouseError(path) from error
        raise
