"""Writing rows in each format."""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from types import SimpleNamespace
from typing import Protocol, TypeVar

from pipeline import log
from pipeline.queries.connection import Rows
from pipeline.render.columns import Column, readable_columns
from pipeline.render.formats import Format
from pipeline.render.terminal import print_prose, print_table
from pipeline.text.escaping import ascii_json, defuse, escape_markdown, printable
from pipeline.text.sql_values import as_json, as_text

Tuples = Iterable[Sequence[object]]

_PAGE_ROWS = 10_000


class HasRows(Protocol):
    @property
    def rows(self) -> Rows: ...


Answer = TypeVar("Answer", bound=Rows | HasRows)


def print_answer(answer: Answer, format: Format, print_for_people: Callable[[Answer], None]) -> None:
    """The table format calls `print_for_people`. Other formats print every column of the rows under its SQL name."""
    rows = answer if isinstance(answer, Rows) else answer.rows
    if format is Format.TABLE:
        print_for_people(answer)
    else:
        print_records(rows, format)
    print_warning(rows.warning, format)


def print_warning(warning: str | None, format: Format) -> None:
    """Prints the warning that data may be missing under a table. Other formats log it, so that stdout has only rows."""
    if warning and format is Format.TABLE:
        print()
        print_prose(warning)
    elif warning:
        log.warning(warning)


def print_records(rows: Rows, format: Format) -> None:
    print_rows(rows.columns, ([row[name] for name in rows.columns] for row in rows), format)


def print_rows(columns: Sequence[str], rows: Tuples, format: Format) -> None:
    if format is not Format.TABLE:
        _prepare_for_programs()
    match format:
        case Format.TABLE:
            _print_pages(columns, iter(rows))
        case Format.JSON:
            print_json(_json_pieces(columns, rows))
        case Format.CSV:
            shown = printable if sys.stdout.isatty() else str
            sys.stdout.writelines(shown(record) + "\n" for record in _csv_records(columns, rows))
        case Format.MARKDOWN:
            sys.stdout.writelines(_markdown_lines(readable_columns(columns, rows)))


def print_json(pieces: Iterable[str]) -> None:
    """Prints JSON. If stdout is not UTF-8, non-ASCII characters become JSON escapes, so that none is lost."""
    _prepare_for_programs()
    takes_any_text = sys.stdout.encoding in ("utf-8", None)
    sys.stdout.writelines(pieces if takes_any_text else map(ascii_json, pieces))


def _print_pages(columns: Sequence[str], rows: Tuples) -> None:
    """Column widths depend on all the rows of a table, so a long result is split into tables to limit memory."""
    print_table(readable_columns(columns, islice(rows, _PAGE_ROWS)))
    while page := list(islice(rows, _PAGE_ROWS)):
        print()
        print_table(readable_columns(columns, page))


def _prepare_for_programs() -> None:
    """Switches stdout to UTF-8 whatever the locale, unless it is a terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


def _csv_records(columns: Sequence[str], rows: Tuples) -> Iterator[str]:
    # Before Python 3.13, the writer quotes a carriage return in a cell only if the line terminator contains that
    # character. So keep the default terminator, \r\n, and strip it afterwards.
    writer = csv.writer(SimpleNamespace(write=str))  # So that `writerow` returns the record.
    for row in chain([columns], rows):
        cells = [defuse(as_text(value)) if isinstance(value, str | bytes) else as_text(value) for value in row]
        yield writer.writerow(cells).removesuffix("\r\n")


def _json_pieces(columns: Sequence[str], rows: Tuples) -> Iterator[str]:
    labels = [as_json(name) + ": " for name in _distinct(columns)]
    separator = ""
    yield "["
    for row in rows:
        members = ", ".join(label + as_json(value) for label, value in zip(labels, row, strict=True))
        yield f"{separator}\n  {{{members}}}"
        separator = ","
    yield "\n]\n" if separator else "]\n"


def _distinct(names: Sequence[str]) -> list[str]:
    """Makes column names unique, for use as JSON keys: a second `a` becomes `a_1`."""
    keys: list[str] = []
    for name in names:
        key, suffix = name, 0
        while key in keys or (suffix and key in names):
            suffix += 1
            key = f"{name}_{suffix}"
        keys.append(key)
    return keys


def _markdown_lines(columns: Sequence[Column]) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(map(escape_markdown, cells)) + " |\n"

    yield line(column.name for column in columns)
    yield line("---:" if column.is_numeric else "---" for column in columns)
    yield from map(line, zip(*(column.cells for column in columns), strict=True))
