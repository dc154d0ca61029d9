"""Reading rows by column name from the published warehouse."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]


class Rows(list[Row]):
    """A list of rows that has column names even when empty. `warning` tells the user why data may be missing."""

    def __init__(self, columns: Iterable[str], rows: Iterable[Row], warning: str | None = None) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        self.warning = warning


class Warehouse:
    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self.connection = connection

    def rows(self, sql: str, *parameters: object) -> Rows:
        columns = [column[0] for column in self.connection.execute(sql, parameters).description]
        return Rows(columns, (dict(zip(columns, values, strict=True)) for values in self.connection.fetchall()))

    def each(self, sql: str) -> Iterator[Row]:
        """Streams the rows in batches. No other query may run on this connection until the last row has been read."""
        columns = [column[0] for column in self.connection.execute(sql).description]
        while batch := self.connection.fetchmany(2048):
            yield from (dict(zip(columns, values, strict=True)) for values in batch)

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [values[0] for values in self.connection.execute(sql, parameters).fetchall()]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None if there are no rows."""
        return next(iter(self.column(sql, *parameters)), None)

    def select(self, view: str, columns: str = "*", order_by: str = "", **equal: object) -> Rows:
        """The rows that have the given value in each named column. None matches null."""
        tests = [f"{name} {'is not distinct from' if equal[name] is None else '='} ?" for name in equal]
        order = order_by and f"order by {order_by}"
        return self.rows(f"select {columns} from {view} where {' and '.join(tests) or 'true'} {order}", *equal.values())


@contextmanager
def reading(data_dir: DataDir) -> Iterator[Warehouse]:
    """Opens the warehouse for our own queries. Their SQL is known to be valid, so an error is reported as damage."""
    import duckdb  # Imported here because it is slow to import and `--help` does not need it.

    from pipeline.release.connection import open_warehouse
    from warehouse.releases.reader import first_line

    with open_warehouse(data_dir) as connection:
        try:
            yield Warehouse(connection)
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException) as error:
            if data_dir.is_export():
                raise
            raise PipelineError(
                f"cannot read the warehouse in {data_dir.root} ({first_line(error)}); `pipeline rebuild` makes it anew"
            ) from error
