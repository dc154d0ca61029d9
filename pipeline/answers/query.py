"""Reading rows by column name from the published warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.connect import open_warehouse
from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir
from warehouse.releases.reader import first_line

Row = dict[str, Any]


class Rows(list[Row]):
    """Knows its columns even when it is empty."""

    def __init__(self, columns: list[str], rows: list[Row]) -> None:
        super().__init__(rows)
        self.columns = columns


def fetch(connection: DuckDBPyConnection, sql: str, *parameters: object) -> Rows:
    columns = [column[0] for column in connection.execute(sql, parameters).description]
    return Rows(columns, [dict(zip(columns, values, strict=True)) for values in connection.fetchall()])


@contextmanager
def reading(data_dir: DataDir) -> Iterator[DuckDBPyConnection]:
    """A connection for our own queries, which fail only on a release that is damaged or older than they are."""
    with open_warehouse(data_dir) as connection:
        try:
            yield connection
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException) as error:
            raise PipelineError(
                f"cannot read the warehouse in {data_dir.root} ({first_line(error)}); `pipeline rebuild` makes it anew"
            ) from error
