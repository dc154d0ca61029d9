"""The table format.

rich measures, wraps and styles the text. Its `Table` is left aside: it is slow on long results, and on a narrow
terminal it crops numbers.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from pipeline.render.columns import Column
from pipeline.render.text import ASCII_STAND_INS, printable

_GAP = "  "
_NARROWEST_TEXT = 12
_AMPLE_TEXT = 24


def print_table(columns: Sequence[Column], title: str | None = None) -> None:
    """To fit a terminal, minor columns go and text wraps; failing that, each row is a block of names and values."""
    console = Console(file=sys.stdout)

    def shown(text: str) -> str:
        return printable(text).encode(console.encoding, ASCII_STAND_INS).decode(console.encoding)

    def print_bold(text: str) -> None:
        console.print(Text(text, style="bold"), soft_wrap=True)

    columns = [replace(column, name=shown(column.name), cells=list(map(shown, column.cells))) for column in columns]
    if title:
        print_bold(shown(title))
    is_bounded = sys.stdout.isatty() and any(column.cells for column in columns)
    kept = _worth_the_room(columns, console.width) if is_bounded else columns
    widths = _fit(kept, console.width) if is_bounded else list(map(_width, kept))
    if widths is None:
        sys.stdout.writelines(_blocks(columns))
        return

    grid = _Grid(console, kept, widths)
    print_bold(grid.row([column.name for column in kept]))
    print(_GAP.join(("-" if console.options.ascii_only else "─") * width for width in widths))
    sys.stdout.writelines(grid.row(cells) + "\n" for cells in zip(*(column.cells for column in kept), strict=True))
    if dropped := [column.name for column in columns if column not in kept]:
        print(f"No room for: {', '.join(dropped)}.")


def _width(column: Column) -> int:
    return max(map(cell_len, [column.name, *column.cells]))


def _worth_the_room(columns: Sequence[Column], room: int) -> list[Column]:
    kept = list(columns)
    minor = [column for column in columns if column.drop_order is not None]
    for column in sorted(minor, key=lambda column: column.drop_order or 0):
        if _fit(kept, room, _AMPLE_TEXT) is None:
            kept.remove(column)
    return kept


def _fit(columns: Sequence[Column], room: int, narrowest_text: int = _NARROWEST_TEXT) -> list[int] | None:
    """Widths that fit, taken from the widest text first; None if there are none. Names and numbers stay whole."""
    natural = list(map(_width, columns))
    floors = [
        width if column.is_numeric else min(width, max(narrowest_text, cell_len(column.name)))
        for column, width in zip(columns, natural, strict=True)
    ]
    for cap in range(room, 0, -1):
        widths = [max(floor, min(width, cap)) for floor, width in zip(floors, natural, strict=True)]
        if sum(widths) + len(_GAP) * (len(widths) - 1) <= room:
            return widths
    return None


class _Grid:
    def __init__(self, console: Console, columns: Sequence[Column], widths: list[int]) -> None:
        self.console = console
        self.columns = columns
        self.widths = widths

    def row(self, cells: Sequence[str]) -> str:
        wrapped = [self._wrap(*place) for place in zip(cells, self.columns, self.widths, strict=True)]
        return "\n".join(self._line(parts) for parts in zip_longest(*wrapped, fillvalue=""))

    def _wrap(self, cell: str, column: Column, width: int) -> list[str]:
        if cell_len(cell) <= width:
            return [cell]
        if column.may_be_cut:
            return [set_cell_size(cell, width - 1) + ("." if self.console.options.ascii_only else "…")]
        return [line.plain.rstrip() for line in Text(cell).wrap(self.console, width, overflow="fold")]

    def _line(self, parts: Sequence[str]) -> str:
        padded = []
        for part, column, width in zip(parts, self.columns, self.widths, strict=True):
            padding = " " * (width - cell_len(part))
            padded.append(padding + part if column.is_numeric else part + padding)
        return _GAP.join(padded).rstrip(" ")


def _blocks(columns: Sequence[Column]) -> Iterator[str]:
    width = max(cell_len(column.name) for column in columns)
    labels = [column.name + " " * (width - cell_len(column.name)) + _GAP for column in columns]
    for index in range(len(columns[0].cells)):
        if index:
            yield "\n"
        for label, column in zip(labels, columns, strict=True):
            yield (label + column.cells[index]).rstrip(" ") + "\n"
