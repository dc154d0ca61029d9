"""Columns of text for people to read: what the table and Markdown formats share."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pipeline.queries.connection import Row
from pipeline.text.sql_values import as_text, is_number


class Column(NamedTuple):
    name: str
    cells: list[str]
    is_numeric: bool
    drop_order: int | None = None  # A narrow terminal drops columns, the lowest number first. None is never dropped.
    may_be_cut: bool = False  # A cell that is too long is cut with an ellipsis instead of being wrapped.


class Field(NamedTuple):
    """How a `Column` is made from rows."""

    name: str
    value: str | Callable[[Row], object]  # A key of the row, or a function of the row.
    spell: Callable[[Any], str] = str
    is_numeric: bool = True
    drop_order: int | None = None
    may_be_cut: bool = False

    def column_of(self, rows: Iterable[Row]) -> Column:
        values = (row[self.value] if isinstance(self.value, str) else self.value(row) for row in rows)
        cells = ["" if value is None else self.spell(value) for value in values]
        return Column(self.name, cells, self.is_numeric, self.drop_order, self.may_be_cut)


def readable_columns(names: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Column]:
    table = list(rows)
    return [_column(name, [row[index] for row in table]) for index, name in enumerate(names)]


def _column(name: str, values: list[object]) -> Column:
    present = [value for value in values if value is not None]
    # All floats of a column get the same number of decimals, so that their decimal points line up.
    decimals = max((_decimals(value) for value in present if isinstance(value, float) and _is_fixed(value)), default=0)
    cells = [_cell(value, decimals) for value in values]
    return Column(name, cells, is_numeric=bool(present) and all(map(is_number, present)))


def _is_fixed(value: float) -> bool:
    """Whether the value can be shown with at most six decimals. Very large and very small values need an exponent."""
    size = abs(value)
    return size < 1e15 and (size >= 1e-3 or round(size, 6) == size)


def _decimals(value: float) -> int:
    return len(f"{value:.6f}"[-6:].rstrip("0"))


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        if _is_fixed(value):
            return f"{value:.{decimals}f}"
        if abs(value) < 1:
            return f"{value:.6g}"
    if isinstance(value, datetime):
        return as_text(value).replace("T", " ").removesuffix("Z")
    return as_text(value)
