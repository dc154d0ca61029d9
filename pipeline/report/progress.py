"""The figures on the report's front page about how kernels get faster over time, from the view `frontier`.

A series is a row about the kernels that share a label, such as a collection. For each of its `days`, `figures` has the
mean latency of their fastest results, as a multiple of the speed-of-light bound (the hardware's limit).
"""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from pipeline.queries.connection import Row
from pipeline.report.names import collection_order

RECENT_DAYS = 30
RANKED_KINDS = ("operation", "precision")

_LABEL_TITLES = {"gemm": "GEMM", "mlp": "MLP", "moe": "MoE", "rope": "RoPE", "ssm": "SSM"}


class Trend(NamedTuple):
    recent: str  # The change over the last RECENT_DAYS, such as "3.1% faster".
    overall: str
    first_day: date
    is_young: bool  # The series began within the last RECENT_DAYS.
    is_complete: bool  # No results can be missing from the figures of the last RECENT_DAYS.


def lines(series: Sequence[Row]) -> list[Row]:
    """The series that the chart draws as lines: first the series of all definitions, then that of each collection."""
    drawn = (row for row in series if row["label_kind"] in ("all", "collection"))
    return sorted(drawn, key=lambda row: collection_order(row["label"]))


def trend(series: Row, current_at: datetime | None) -> Trend:
    """A series ends on the last day with new data. Later days up to `current_at`, when the site was last checked, count
    as days without change."""
    days, figures = series["days"], series["figures"]
    start = max(days[-1], current_at.toordinal() if current_at else 0) - RECENT_DAYS
    then = max(bisect_right(days, start) - 1, 0)
    return Trend(
        recent=_spell_change(figures[then], figures[-1]),
        overall=_spell_change(figures[0], figures[-1]),
        first_day=date.fromordinal(days[0]),
        is_young=days[0] > start,
        is_complete=series["are_complete"][then],
    )


def _spell_change(before: float, after: float) -> str:
    if before == after:
        return "no faster"
    direction = "faster" if after < before else "slower"
    ratio = max(before, after) / min(before, after)
    if ratio >= 2:
        return f"{ratio:,.1f} times {direction}"
    return f"{ratio - 1:.1%} {direction}" if ratio >= 1.001 else f"under 0.1% {direction}"


def label_title(row: Row) -> str:
    label: str = row["label"]
    if row["label_kind"] == "precision":
        return label.upper()
    return _LABEL_TITLES.get(label, label.replace("_", " ").capitalize())
