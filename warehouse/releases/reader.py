"""Open the published warehouse through its private copy, a file that only `pipeline` opens and so no analyst locks."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from schemas.errors import PipelineError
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
        elif data_dir.private_copy():
            advice = f"the archive that it was built from is missing. Put it back as {data_dir.archive}"
        else:
            advice = "`pipeline ingest` fills one from the API, and `pipeline load PATH` from saved files"
        super().__init__(f"there is no warehouse in {data_dir.root}: {advice}")


class DamagedWarehouseError(PipelineError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"cannot open {path}, which is damaged; `pipeline refresh`, `pipeline rebuild` or the next job replaces it"
        )


class PrivateCopy(NamedTuple):
    path: Path
    progress: Progress


def open_published(data_dir: DataDir, opener: Opener) -> tuple[DuckDBPyConnection, PrivateCopy] | None:
    """Open the current private copy read-only; None if there is none. Later jobs do not affect the connection."""
    while (path := data_dir.private_copy()) is not None:
        try:
            connection = opener(path)
            return connection, PrivateCopy(path, progress_of(connection))
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            if path.exists():  # If it is gone, a job has just published and deleted it, so try again.
                raise DamagedWarehouseError(path) from error
    return None


def intact_copy(path: Path | None) -> PrivateCopy | None:
    """The private copy at `path`, or None if there is no path or the file is damaged or gone.

    The file is checked against its hash, so that a job never builds on damage that no query would notice.
    """
    try:
        if path and matches_name(path):
            with open_copy(path) as connection:
                return PrivateCopy(path, progress_of(connection))
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, FileNotFoundError):  # `verify` takes no lock, so a job may delete the file meanwhile.
        pass
    return None


def open_copy(path: Path) -> DuckDBPyConnection:
    return duckdb.connect(path, read_only=True, config=OFFLINE).execute("set enable_progress_bar = false")


def open_apart(path: Path) -> DuckDBPyConnection:
    """Open a warehouse file in a DuckDB instance of its own, so that a user's settings cannot affect a job.

    Within a process, ordinary connections to the same path share their settings.
    """
    attach = f"attach {path_literal(path)} as warehouse (read_only); use warehouse; detach memory"
    return duckdb.connect(config=OFFLINE).execute(f"{attach}; set enable_progress_bar = false")


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
