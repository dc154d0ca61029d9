"""Runs a user's query for `pipeline sql`, on a connection that is locked down so that it can change nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from schemas.errors import PipelineError, UsageError

_BATCH_ROWS = 2048
# The statements that may run (PIVOT parses as MULTI). Others are refused for a clear error; _LOCK_DOWN is the guard.
_READING = {StatementType.SELECT, StatementType.EXPLAIN, StatementType.PRAGMA, StatementType.CALL, StatementType.MULTI}
# In read-only mode, COPY and ATTACH could still write files, and a large sort could spill to disk beside the warehouse.
# These settings turn off all file access, except to the database that is already open.
_LOCK_DOWN = """
    set TimeZone = 'UTC';
    set temp_directory = '';
    set autoload_known_extensions = false;
    set enable_external_access = false;
    set disabled_filesystems = 'LocalFileSystem';
    set lock_configuration = true
"""
_READS_ONLY = "`pipeline sql` only reads the warehouse; for files use `pipeline export` or `duckdb -readonly`"
_QUOTED_QUERY = re.compile(r"\n+LINE \d+:.*", re.DOTALL)


class QueryResult(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]
    is_plan: bool


@contextmanager
def run_query(connection: DuckDBPyConnection, query: str) -> Iterator[QueryResult]:
    """The rows are streamed, so the caller must read them inside the `with` block."""
    connection.execute(_LOCK_DOWN)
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
        # The first batch is fetched at once, so that most errors come before anything is printed.
        rows = _streamed(connection, connection.fetchmany(_BATCH_ROWS))
        yield QueryResult(columns, rows, is_plan=statements[0].type == StatementType.EXPLAIN)
    except duckdb.PermissionException as error:
        raise PipelineError(f"{_one_line(error)}: {_READS_ONLY}") from error
    except duckdb.Error as error:
        raise PipelineError(_one_line(error)) from error


def _streamed(connection: DuckDBPyConnection, batch: list[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    while batch:
        yield from batch
        batch = connection.fetchmany(_BATCH_ROWS)


def _one_line(error: duckdb.Error) -> str:
    return " ".join(_QUOTED_QUERY.sub("", str(error)).split())
