"""Open the published warehouse for reading, through the private copy that no analyst can lock."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from schemas.errors import PipelineError
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.facts import Progress, progress_of
from warehouse.quoting import path_literal
from warehouse.releases.publishing import matches_name
from warehouse.releases.settings import OFFLINE

Opener = Callable[[Path], DuckDBPyConnection]


class NoWarehouseError(PipelineError):
    def __init__(self, data_dir: DataDir) -> None:
        if data_dir.read_log.exists():
            advice = "`pipeline rebuild` makes one from the archive, and `pipeline ingest` also asks the API for news"
        else:
            advice = "`pipeline ingest` fills one from the API, and `pipeline load PATH` from saved files"
        super().__init__(f"there is no warehouse in {data_dir.root}: {advice}")


class DamagedWarehouseError(PipelineError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"cannot open {path}, which is damaged; `pipeline rebuild` or the next job makes it anew")


class PrivateCopy(NamedTuple):
    path: Path
    progress: Progress


def open_published(data_dir: DataDir, opener: Opener | None = None) -> tuple[DuckDBPyConnection, PrivateCopy]:
    """A read-only connection, which keeps its release however many are published meanwhile."""
    archive_format(data_dir)
    while (path := data_dir.private_copy()) is not None:
        try:
            connection = (opener or open_copy)(path)
            return connection, PrivateCopy(path, progress_of(connection))
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            if path.exists():  # Otherwise a job published and pruned between our two steps.
                raise DamagedWarehouseError(path) from error
    raise NoWarehouseError(data_dir)


def intact_copy(path: Path) -> PrivateCopy:
    """For a job, which must not build on a changed byte that no query would notice."""
    try:
        if matches_name(path):
            with open_copy(path) as connection:
                return PrivateCopy(path, progress_of(connection))
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error:
        pass
    raise DamagedWarehouseError(path)


def open_copy(path: Path) -> DuckDBPyConnection:
    return duckdb.connect(path, read_only=True, config=OFFLINE).execute("set enable_progress_bar = false")


def open_apart(path: Path) -> DuckDBPyConnection:
    """Connections to one path share their settings within a process. This one's reach no other, and so no job."""
    attach = f"attach {path_literal(path)} as warehouse (read_only); use warehouse; detach memory"
    return duckdb.connect(config=OFFLINE).execute(f"{attach}; set enable_progress_bar = false")


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
