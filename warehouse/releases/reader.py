"""Open the published warehouse for reading, through the private twin that no analyst can lock."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from schemas.errors import PipelineError
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir

OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


class NoWarehouseError(PipelineError):
    def __init__(self, data_dir: DataDir) -> None:
        if data_dir.read_log.exists():
            advice = "`pipeline rebuild` makes one from the archive, and `pipeline ingest` also asks the API for news"
        else:
            advice = "`pipeline ingest` fills one from the API, and `pipeline load PATH` from saved files"
        super().__init__(f"there is no warehouse in {data_dir.root}: {advice}")


class DamagedWarehouseError(PipelineError):
    def __init__(self, path: Path, error: Exception) -> None:
        super().__init__(f"cannot open {path} ({first_line(error)}); `pipeline rebuild` makes it anew from the archive")


def open_published(data_dir: DataDir) -> DuckDBPyConnection:
    """A read-only connection, which keeps its release however many are published meanwhile."""
    archive_format(data_dir)
    while (path := data_dir.current()) is not None:
        try:
            connection = duckdb.connect(path, read_only=True, config=OFFLINE)
        except duckdb.Error as error:
            if path.exists():
                raise DamagedWarehouseError(path, error) from error
            continue  # A job published and pruned between our two steps.
        connection.execute("set enable_progress_bar = false")
        return connection
    raise NoWarehouseError(data_dir)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
