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
from warehouse.archive.points import published_point
from warehouse.releases.exports import open_export
from warehouse.releases.publishing import matches_name
from warehouse.releases.reader import DamagedWarehouseError, NoWarehouseError, Opener, open_copy, open_published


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
    reason = point and reason_to_build(data_dir, point, at_hand)
    if connection and at_hand:
        if point and not reason:
            stack.enter_context(_naming_damage(at_hand.path))
            return connection
        connection.close()
        if at_hand.path != data_dir.private_copy():  # A job has only just published.
            return connect_to(data_dir, stack, opener)
    if point is None:
        raise NoWarehouseError(data_dir)
    log.warning(f"{reason}, so answers are slow until the next job or `pipeline refresh`")
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="pipeline-")))
    return opener(warehouse_at(data_dir, point, at_hand if at_hand and matches_name(at_hand.path) else None, folder))


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """DuckDB notices a changed byte only in the query that reads it."""
    try:
        yield
    except (duckdb.Error, PipelineError) as error:
        if path.exists() and not matches_name(path):
            raise DamagedWarehouseError(path) from error
        raise
