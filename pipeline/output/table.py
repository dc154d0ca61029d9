"""The table format.

rich measures, wraps and styles the text. Its `Table` is left aside: it is slow on long results, and on a narrow
terminal it crops numbers.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pipeline.output.columns import Column
from pipeline.output.text import printable

_GAP = "  "
_NARROWEST_TEXT = 12


def print_table(columns: Sequence[Column], title: str | None) -> None:
    """On a terminal, text wraps to fit; if that is not enough, each row becomes a block of names and values."""
    console = Console(file=sys.stdout)

    def shown(text: str) -> str:
        return printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding)

    def print_bold(text: str) -> None:
        console.print(Text(text, style="bold"), soft_wrap=True)

    columns = [Column(shown(column.name), list(map(shown, column.cells)), column.is_numeric) for column in columns]
    widths: list[int] | None = [max(map(cell_len, [column.name, *column.cells])) for column in columns]
    if title:
        print_bold(shown(title))
    if widths and sys.stdout.isatty() and columns[0].cells:
        widths = _fit(columns, widths, console.width)
    if widths is None:
        sys.stdout.writelines(_blocks(columns))
        return

    grid = _Grid(console, widths, [column.is_numeric for column in columns])
    print_bold(grid.row([column.name for column in columns]))
    print(_GAP.join(("-" if console.options.ascii_only else "─") * width for width in widths))
    sys.stdout.writelines(grid.row(cells) + "\n" for cells in zip(*(column.cells for column in columns), strict=True))


def _fit(columns: Sequence[Column], natural: list[int], room: int) -> list[int] | None:
    """Widths that fit, taken from the widest text first; None if there are none. Names and numbers stay whole."""
    floors = [
        width if column.is_numeric else min(width, max(_NARROWEST_TEXT, cell_len(column.name)))
        for column, width in zip(columns, natural, strict=True)
    ]
    for cap in range(room, 0, -1):
        widths = [max(floor, min(width, cap)) for floor, width in zip(floors, natural, strict=True)]
        if sum(widths) + len(_GAP) * (len(widths) - 1) <= room:
            return widths
    return None


class _Grid:
    def __init__(self, console: Console, widths: list[int], is_numeric: list[bool]) -> None:
        self.console = console
        self.widths = widths
        self.is_numeric = is_numeric

    def row(self, cells: Sequence[str]) -> str:
        wrapped = [self._wrap(cell, width) for cell, width in zip(cells, self.widths, strict=True)]
        return "\n".join(self._line(parts) for parts in zip_longest(*wrapped, fillvalue=""))

    def _wrap(self, cell: str, width: int) -> list[str]:
        if cell_len(cell) <= width:
            return [cell]
        return [line.plain.rstrip() for line in Text(cell).wrap(self.console, width, overflow="fold")]

    def _line(self, parts: Sequence[str]) -> str:
        padded = []
        for part, width, is_numeric in zip(parts, self.widths, self.is_numeric, strict=True):
            padding = " " * (width - cell_len(part))
            padded.append(padding + part if is_numeric else part + padding)
        return _GAP.join(padded).rstrip(" ")


def _blocks(columns: Sequence[Column]) -> Iterator[str]:
    width = max(cell_len(column.name) for column in columns)
    labels = [column.name + " " * (width - cell_len(column.name)) + _GAP for column in columns]
    for index in range(len(columns[0].cells)):
        if index:
            yield "\n"
        for label, column in zip(labels, columns, strict=True):
            yield (label + column.cells[index]).rstrip(" ") + "\n"
