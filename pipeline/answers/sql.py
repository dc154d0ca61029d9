"""Run somebody's query on a connection that can change nothing."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from pipeline.render.text import printable
from schemas.errors import PipelineError, UsageError

_BATCH_ROWS = 2048
_PAGE_ROWS = 10_000
# MULTI is what a PIVOT parses to. This list only makes for a clear refusal: the seal is what protects the files.
_READING = {StatementType.SELECT, StatementType.EXPLAIN, StatementType.PRAGMA, StatementType.CALL, StatementType.MULTI}
# Read-only mode alone would still let COPY and ATTACH write files, and a large sort spill beside the warehouse.
# The file that is already open stays readable.
_SEAL = """
    set TimeZone = 'UTC';
    set temp_directory = '';
    set autoload_known_extensions = false;
    set enable_external_access = false;
    set disabled_filesystems = 'LocalFileSystem';
    set lock_configuration = true
"""
_READS_ONLY = "`pipeline sql` only reads the warehouse; for files use `pipeline export` or `duckdb -readonly`"
_QUOTED_QUERY = re.compile(r"\n+LINE \d+:.*", re.DOTALL)


def print_query(connection: DuckDBPyConnection, query: str, format: Format) -> None:
    connection.execute(_SEAL)
    try:
        statements = connection.extract_statements(query)
        if not statements:
            raise UsageError("the query is empty")
        for statement in statements:
            if statement.type not in _READING:
                raise PipelineError(f"cannot run {statement.type.name}: {_READS_ONLY}")
        if len(statements) > 1:
            raise PipelineError(f"`pipeline sql` runs one statement at a time, not {len(statements)}")
        connection.execute(statements[0])
        columns = [column[0] for column in connection.description or ()]
        # The first batch is fetched before anything is printed, so that most errors leave stdout empty.
        rows = _streamed(connection, connection.fetchmany(_BATCH_ROWS))
        if format is not Format.TABLE:
            print_rows(columns, rows, format)
        elif statements[0].type == StatementType.EXPLAIN:
            _print_plan(rows)
        else:
            _print_pages(columns, rows)
    except duckdb.PermissionException as error:
        raise PipelineError(f"{_one_line(error)}: {_READS_ONLY}") from error
    except duckdb.Error as error:
        raise PipelineError(_one_line(error)) from error


def _streamed(connection: DuckDBPyConnection, batch: list[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    while batch:
        yield from batch
        batch = connection.fetchmany(_BATCH_ROWS)


def _print_pages(columns: list[str], rows: Iterator[tuple[Any, ...]]) -> None:
    """A table's widths depend on all its rows, so a long result comes as several tables."""
    print_rows(columns, islice(rows, _PAGE_ROWS), Format.TABLE)
    while page := list(islice(rows, _PAGE_ROWS)):
        print()
        print_rows(columns, page, Format.TABLE)


def _print_plan(rows: Iterator[tuple[Any, ...]]) -> None:
    """A plan is a drawing, which a table cell would flatten."""
    for _, plan in rows:
        print("\n".join(map(printable, plan.splitlines())))


def _one_line(error: duckdb.Error) -> str:
    return " ".join(_QUOTED_QUERY.sub("", str(error)).split())
