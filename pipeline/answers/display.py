"""An answer is printed under the view's own column names for programs, and as a narrower table for people."""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from pipeline.answers.query import Row, Rows
from pipeline.render.columns import Column
from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from pipeline.render.text import printable

_WIDEST_PROSE = 100


class Field(NamedTuple):
    """How a `Column` of the table format is made from rows."""

    heading: str
    column: str
    spell: Callable[[Any], str] = str
    is_numeric: bool = True
    drop_order: int | None = None
    may_be_cut: bool = False

    def cell(self, row: Row) -> str:
        return "" if row[self.column] is None else self.spell(row[self.column])

    def column_of(self, rows: Sequence[Row]) -> Column:
        return Column(self.heading, list(map(self.cell, rows)), self.is_numeric, self.drop_order, self.may_be_cut)


def print_records(rows: Rows, format: Format) -> None:
    print_rows(rows.columns, ([row[name] for name in rows.columns] for row in rows), format)


def print_fields(title: str, fields: Iterable[Field], rows: Sequence[Row], footnotes: Iterable[str] = ()) -> None:
    """A table without the columns that are empty throughout."""
    from pipeline.render.table import print_table  # rich is slow to import.

    columns = [field.column_of(rows) for field in fields]
    if rows:
        print_table([column for column in columns if any(column.cells)], title)
    else:
        print(printable(title))
    if lines := [line for line in footnotes if line]:
        print()
        for line in lines:
            print_prose(line)


def print_heading(text: str) -> None:
    is_styled = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    print(f"\x1b[1m{printable(text)}\x1b[0m" if is_styled else printable(text))


def print_prose(text: str, lead: str = "") -> None:
    """Wrapped on a terminal, under the end of `lead`. A word, such as a digest or a URL, is never broken."""
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    print(wrapper.fill(printable(text)))
