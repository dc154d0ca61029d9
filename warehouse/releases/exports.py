"""Open a DuckDB export. It has no archive to rebuild from, so its views may be from another version of `pipeline`."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
from duckdb import DuckDBPyConnection

from schemas.errors import PipelineError, UsageError
from schemas.version import __version__
from warehouse.archive.layout import DataDir
from warehouse.releases.reader import Opener, first_line


def refuse_export(data_dir: DataDir) -> None:
    """Raise if the directory is an export. Every command that writes to a data directory calls this."""
    if data_dir.is_export():
        raise UsageError(f"{data_dir.root} is an export, which can only be read; choose another --data-dir")


@contextmanager
def open_export(data_dir: DataDir, opener: Opener, fingerprint: str) -> Iterator[DuckDBPyConnection]:
    """Open the export, and explain errors that may come from its having been written by another version of the code.

    `fingerprint` is the hash of the running code. The caller closes the connection.
    """
    path = data_dir.warehouse
    if not path.exists():
        raise PipelineError(f"the export in {data_dir.root} has no {path.name}: commands need one of --format duckdb")
    try:
        connection = opener(path)
        other = other_version(connection, fingerprint)
        try:
            yield connection
        except (PipelineError, OSError, MemoryError, duckdb.OutOfMemoryException, duckdb.IOException):
            raise
        except Exception as error:
            if other is None:
                raise
            raise PipelineError(f"{path} lacks something that this command needs. {other}") from error
    except (duckdb.IOException, duckdb.CatalogException, duckdb.SerializationException) as error:
        raise PipelineError(f"cannot read {path} as an export of pipeline: {first_line(error)}") from error


def other_version(export: DuckDBPyConnection, fingerprint: str) -> str | None:
    """A message that names the export's version and the running version. None if the same code wrote the export."""
    query = "select version, (select max(fingerprint) from facts.progress) from facts.about"
    [(version, theirs)] = export.execute(query).fetchall()
    if theirs == fingerprint:
        return None
    ours = f"other code that is also called {__version__}" if version == __version__ else __version__
    return f"It was written by pipeline {version}, and this is {ours}: use the version that wrote it, or a new export"
