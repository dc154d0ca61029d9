"""Every public view as a Parquet or CSV file."""

from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from warehouse.quoting import path_literal

# Matches text that a spreadsheet would run as a formula. It is the rule of pipeline.text.escaping.defuse, with the
# white space spelled out, since \s matches less in DuckDB's RE2 than in Python.
_FORMULA = r"^([\t\r]|[\t-\r\x1c-\x1f\x85\pZ]*[=+\-@])"
_NESTED = {"list", "array", "struct", "map"}
_NOT_PORTABLE = {
    **dict.fromkeys(["utinyint", "usmallint", "uinteger", "ubigint", "hugeint", "uhugeint"], "{}::bigint"),
    **dict.fromkeys(["varchar", "enum", "uuid"], "{}::varchar"),  # JSON is a kind of varchar.
    "interval": "epoch({})",
}


def write_parquet(connection: DuckDBPyConnection, folder: Path) -> None:
    _write_views(connection, folder, "parquet", "compression zstd", _portable)


def write_csv(connection: DuckDBPyConnection, folder: Path) -> None:
    _write_views(connection, folder, "csv", "header, timestampformat '%Y-%m-%dT%H:%M:%S.%fZ'", _csv_cell)


def copy_to(connection: DuckDBPyConnection, query: str, path: Path, options: str) -> None:
    connection.execute(f"copy ({query}) to {path_literal(path)} ({options})")


def _write_views(
    connection: DuckDBPyConnection, folder: Path, format: str, options: str, cell: Callable[[str, DuckDBPyType], str]
) -> None:
    views = connection.execute(
        """select view_name from duckdb_views()
        where database_name = current_database() and schema_name = 'main' and not internal"""
    ).fetchall()
    connection.execute("set threads = 1")  # With more threads, the same rows could give different bytes.
    for (name,) in views:
        view = connection.table(name)
        columns = [f'"{column}"' for column in view.columns]
        cells = (f"{cell(column, kind)} as {column}" for column, kind in zip(columns, view.types, strict=True))
        query = f'select {", ".join(cells)} from (from "{name}" order by all)'
        copy_to(connection, query, folder / f"{name}.{format}", f"format {format}, {options}")


def _portable(column: str, kind: DuckDBPyType) -> str:
    """SQL that casts the column to a type that Spark, Trino and pandas can all read."""
    return _NOT_PORTABLE.get(kind.id, "{}").format(column)


def _csv_cell(column: str, kind: DuckDBPyType) -> str:
    if kind.id in _NESTED:
        return f"to_json({column})::varchar"
    value = _portable(column, kind)
    if kind.id in ("varchar", "enum"):
        return f"if(regexp_matches({value}, '{_FORMULA}'), '''' || {value}, {value})"
    return value
