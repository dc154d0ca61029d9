"""Prints tables, headings and prose for people. Text is wrapped or cut only if stdout is a terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from pipeline.queries.connection import Row
from pipeline.render.columns import Column, Field
from pipeline.text.escaping import ASCII_SUBSTITUTES, printable

_GAP = "  "
_NARROWEST_TEXT = 12  # Text is never wrapped narrower than this.
_AMPLE_TEXT = 24  # Minor columns are dropped before text is wrapped narrower than this.
_WIDEST_PROSE = 100


def print_heading(text: str) -> None:
    is_styled = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    print(f"\x1b[1m{printable(text)}\x1b[0m" if is_styled else printable(text))


def print_prose(text: str, lead: str = "") -> None:
    """Prints `lead` and then the text, wrapped with a hanging indent. A word, such as a URL, is never broken."""
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    print(wrapper.fill(printable(text)))


def print_plan(plans: Iterable[str]) -> None:
    """Prints query plans line by line. They are drawings, and a table cell would put each on a single line."""
    for plan in plans:
        print("\n".join(map(printable, plan.splitlines())))


def print_fields(title: str, fields: Iterable[Field], rows: Sequence[Row], footnotes: Iterable[str] = ()) -> None:
    """Prints a title, a table and footnotes. Empty columns and empty footnotes are left out."""
    print_heading(title)
    if rows:
        print_table([column for field in fields if any((column := field.column_of(rows)).cells)])
    if lines := list(filter(None, footnotes)):
        print()
        for line in lines:
            print_prose(line)


def print_table(columns: Sequence[Column]) -> None:
    """On a terminal, drops minor columns and wraps text to fit the width.

    If the table still does not fit, each row is printed as a block with a line for each column.
    """
    columns = [column._replace(name=_shown(column.name), cells=list(map(_shown, column.cells))) for column in columns]
    if not sys.stdout.isatty() or not columns[0].cells:
        _print_unbounded(columns)
        return
    room, kept = shutil.get_terminal_size().columns, list(columns)
    for minor in sorted((column for column in columns if column.drop_order), key=lambda column: column.drop_order or 0):
        if _room_needed(kept, _AMPLE_TEXT) > room:
            kept.remove(minor)
    if _room_needed(kept, _NARROWEST_TEXT) > room:  # rich would crop the numbers.
        _print_blocks(columns)
        return
    _print_fitted(kept, room)
    if dropped := [column.name for column in columns if column not in kept]:
        print(f"No room for: {', '.join(dropped)}.")


def _print_fitted(columns: Sequence[Column], room: int) -> None:
    from rich import box
    from rich.console import Console  # Slow to import.
    from rich.table import Table
    from rich.text import Text

    console = Console(width=room, height=1)  # Without a height, rich ignores the width on a dumb terminal.
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for column in columns:
        is_numeric = column.is_numeric
        table.add_column(
            Text(column.name), justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold"
        )
    is_cut = [column.may_be_cut and not console.options.ascii_only for column in columns]
    for cells in zip(*(column.cells for column in columns), strict=True):
        styled = zip(cells, is_cut, strict=True)
        table.add_row(*(Text(cell, no_wrap=cut, overflow="ellipsis" if cut else None) for cell, cut in styled))
    console.print(table)


def _print_unbounded(columns: Sequence[Column]) -> None:
    """Prints a table at its full width. This avoids the library rich, which would take minutes over a large view."""
    rule = "─" if (sys.stdout.encoding or "utf").startswith("utf") else "-"
    padded = []
    for column in columns:
        width = _width(column)
        padded.append([_pad(text, width, column.is_numeric) for text in (column.name, rule * width, *column.cells)])
    sys.stdout.writelines(_GAP.join(line).rstrip(" ") + "\n" for line in zip(*padded, strict=True))


def _print_blocks(columns: Sequence[Column]) -> None:
    width = max(cell_len(column.name) for column in columns)
    lines = ([f"{_pad(column.name, width)}{_GAP}{cell}".rstrip(" ") for cell in column.cells] for column in columns)
    print("\n\n".join(map("\n".join, zip(*lines, strict=True))))


def _room_needed(columns: Sequence[Column], text_width: int) -> int:
    """The table's width if text cells wrap at `text_width`. Numbers and column names never wrap."""
    widths = [
        _width(column) if column.is_numeric else min(_width(column), max(text_width, cell_len(column.name)))
        for column in columns
    ]
    return sum(widths) + len(_GAP) * (len(columns) - 1)


def _shown(text: str) -> str:
    """The text as stdout will show it. Widths are measured on this, since in ASCII "…" becomes the wider "..."."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, ASCII_SUBSTITUTES).decode(encoding)


def _width(column: Column) -> int:
    return max(map(cell_len, [column.name, *column.cells]))


def _pad(text: str, width: int, is_numeric: bool = False) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_numeric else text + padding
