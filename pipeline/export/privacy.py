"""Copy the release (the published warehouse file) without its private data, for exports and the report.

Views are never filtered one by one. warehouse/sql/public_facts.sql picks the public rows of the base tables (`facts`),
and every view is built anew from those rows, so that no view, present or future, has anything private to show.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.release.connection import open_warehouse
from schemas.errors import PipelineError
from sources.sol_execbench.fetches import KNOWN_STACKS
from warehouse.archive.layout import DataDir
from warehouse.models import build_models
from warehouse.public_facts import Hidden, copy_public_facts, hidden_since
from warehouse.releases.draft import open_draft
from warehouse.releases.reader import first_line, open_copy


@dataclass(frozen=True)
class Sharing:
    """What to share in addition to the public data."""

    include_private: bool = False
    include_notes: bool = False  # The notes on public results.
    since_private: Hidden | None = None  # For a past snapshot: what was public then and is private now.


@contextmanager
def open_release(data_dir: DataDir) -> Iterator[DuckDBPyConnection]:
    """Open the current release, private data included. It stays readable even if a job publishes a newer release."""
    try:
        with open_warehouse(data_dir) as release:
            yield release
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise PipelineError(first_line(error)) from error


def as_of_today(sharing: Sharing, past: DuckDBPyConnection, today: DuckDBPyConnection) -> Sharing:
    """Extend `sharing` to hide the results that were public in the warehouse `past` and are private in `today`."""
    if sharing.include_private:
        return sharing
    return replace(sharing, since_private=hidden_since(_path_of(past), _path_of(today)))


@contextmanager
def shareable(release: DuckDBPyConnection, sharing: Sharing) -> Iterator[DuckDBPyConnection]:
    if sharing.include_private:
        yield release
        return
    # On disk, DuckDB compresses the copy and reads only what is asked for, so it takes far less memory.
    with TemporaryDirectory(prefix="pipeline-") as folder:
        path = Path(folder) / "public.duckdb"
        write_shareable(release, sharing, path)
        with open_copy(path) as connection:
            yield connection


def write_shareable(release: DuckDBPyConnection, sharing: Sharing, path: Path) -> None:
    """Write what may be shared as a warehouse file.

    A public file is built from scratch: deleting rows from a copy could leave private data in its free blocks.
    """
    if sharing.include_private:
        shutil.copyfile(_path_of(release), path)
        return
    with open_draft(path) as connection:
        stacks = sorted(KNOWN_STACKS)
        copy_public_facts(connection, _path_of(release), stacks, sharing.include_notes, sharing.since_private)
        build_models(connection)


def _path_of(release: DuckDBPyConnection) -> Path:
    query = "select path from duckdb_databases() where database_name = current_database()"
    return Path(release.execute(query).fetchall()[0][0])
