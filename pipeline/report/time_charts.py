"""Coordinates for the charts of daily figures. x runs from 0 to WIDTH and is stretched to the page; y is in pixels."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from pipeline.queries.connection import Row
from pipeline.report.charts import Scale, log_ticks, score_ticks
from pipeline.text.formatting import spell_speedup

WIDTH = 400
_TOP, _BOTTOM = 10, 190
_PROGRESS_BOTTOM = 250  # `progress` is taller, since its scale extends to 1×, which squeezes the lines together.
_LINE_OF_TEXT = 14

Ticks = list[tuple[float, str]]


class TimeChart(NamedTuple):
    paths: list[str]  # An SVG path for each series.
    levels: Ticks
    dates: list[tuple[float, date]]  # In `dates` and `uncertain`, x is a percentage of the width.
    uncertain: list[tuple[float, float]]  # The start and end of each range of days whose data may be incomplete.
    bottom: int = _BOTTOM
    ends: Sequence[tuple[float, str]] = ()  # The y and the text of the label at the right end of each line.


def scores(series: Sequence[Row]) -> TimeChart:
    ticks = score_ticks([0, *(score for row in series for score in row["figures"])])
    y = Scale(0, ticks[-1], _BOTTOM, _TOP)
    return _chart(series, "figures", y, [(y(tick), f"{tick:.3g}") for tick in ticks])


def ranks(series: Row) -> TimeChart:
    """A chart of a user's rank, with first place at the top. The scale is logarithmic, since top places matter most."""
    worst = max(*series["ranks"], 3)
    y = Scale(0, math.log10(worst), _TOP, _BOTTOM - 10)
    ticks = {1, *(round(tick) for tick in log_ticks(0, math.log10(worst)))}
    levels = [(y(math.log10(tick)), f"{tick:,}") for tick in sorted(ticks)]
    return _chart([series], "ranks", lambda rank: y(math.log10(rank)), levels)


def progress(series: Sequence[Row]) -> TimeChart:
    """A chart of latency as a multiple of the speed-of-light bound (the latency that scores 1), on a log scale."""
    logs = [0, 0.3, *(math.log10(times) for row in series for times in row["figures"])]
    y = Scale(min(logs), max(logs), _PROGRESS_BOTTOM, _TOP)
    levels = [(y(math.log10(tick)), f"{tick:,.4g}×") for tick in sorted({1, *log_ticks(y.low, y.high)})]
    today = [row["figures"][-1] for row in series]
    ends = zip(_apart([y(math.log10(times)) for times in today]), map(spell_speedup, today), strict=True)
    chart = _chart(series, "figures", lambda times: y(math.log10(times)), levels)
    return chart._replace(bottom=_PROGRESS_BOTTOM, ends=list(ends))


def _apart(heights: list[float]) -> list[float]:
    """Moves the y positions of labels just enough that the labels neither overlap nor fall below the chart."""
    moved, highest_free = list(heights), -math.inf
    for place, index in enumerate(sorted(range(len(heights)), key=heights.__getitem__)):
        lowest_free = _PROGRESS_BOTTOM - (len(heights) - 1 - place) * _LINE_OF_TEXT
        moved[index] = round(min(max(heights[index], highest_free), lowest_free), 2)
        highest_free = moved[index] + _LINE_OF_TEXT
    return moved


def _chart(series: Sequence[Row], column: str, y: Callable[[float], float], levels: Ticks) -> TimeChart:
    first, last = min(row["days"][0] for row in series), max(row["days"][-1] for row in series)
    x, percent = Scale(first, last + 1, 0, WIDTH), Scale(first, last + 1, 0, 100)
    doubted = {
        day
        for row in series
        for day, is_complete in zip(row["days"], row["are_complete"], strict=True)
        if not is_complete and first <= day <= last
    }
    days = {0: first, 50: (first + last + 1) // 2, 100: last} if last - first > 1 else {0: first, 100: last}
    return TimeChart(
        paths=[_steps(dict(zip(row["days"], row[column], strict=True)), x, y) for row in series],
        levels=levels,
        dates=[(at, date.fromordinal(day)) for at, day in days.items()],
        uncertain=[(percent(run[0]), percent(run[-1] + 1)) for run in _runs(sorted(doubted))],
    )


def _steps(figures: dict[int, float], x: Scale, y: Callable[[float], float]) -> str:
    """An SVG path with at most one step for each x, however many days there are."""
    commands = []
    for run in _runs(figures):
        heights = {round(x(day)): figures[day] for day in run}
        steps = (next(alike) for _, alike in groupby(heights.items(), lambda step: round(y(step[1]))))
        for index, (at, figure) in enumerate(steps):
            commands.append(f"H{at}V{round(y(figure))}" if index else f"M{at} {round(y(figure))}")
        commands.append(f"H{round(x(run[-1] + 1))}")
    return "".join(commands)


def _runs(days: Iterable[int]) -> list[list[int]]:
    """Splits sorted day numbers into consecutive runs: [1, 2, 5] gives [[1, 2], [5]]."""
    return [[day for _, day in run] for _, run in groupby(enumerate(days), lambda pair: pair[1] - pair[0])]
