"""The one way in for everything that reads the warehouse."""

from duckdb import DuckDBPyConnection

from warehouse.archive.layout import DataDir
from warehouse.releases.reader import open_published


def open_warehouse(data_dir: DataDir) -> DuckDBPyConnection:
    return open_published(data_dir)
