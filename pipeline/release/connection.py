"""Open the warehouse for reading. Every reading command goes through here."""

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
    """Open the published warehouse file. If it is missing or outdated, build a temporary warehouse from the archive."""
    with ExitStack() as stack, connect_to(data_dir, stack, open_copy) as connection:
        yield connection


def connect_to(data_dir: DataDir, stack: ExitStack, opener: Opener) -> DuckDBPyConnection:
    """Like `open_warehouse`, but the caller closes the connection.

    Closing `stack` deletes a temporary build. A connection that is still open can go on reading it.
    """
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
    """Whether a job has published a newer warehouse file since we opened `at_hand`, which that job then deletes."""
    return at_hand is not None and at_hand.path != data_dir.private_copy()


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """If a query fails and the file no longer matches its hash, report the file as damaged.

    DuckDB notices a changed byte only when a query reads it, not when the file is opened.
    """
    try:
        yield
    except (duckdb.Error, PipelineError) as error:
        if path.exists() and not matches_name(path):
            raise DamagedWarehouseError(path) from error
        raise
