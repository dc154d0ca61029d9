"""Coordinates for the charts of a kernel's page. x is in percent and y in pixels, so text does not scale with width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pipeline.queries.connection import Row

NAMED_PLACES = 10
_ROW_HEIGHT = 22
_FIELD_HEIGHT = 72  # The height shared by all places after the first NAMED_PLACES, which are drawn without names.
_TOP = 40
_RECORD_HEIGHT = 170
_MOST_TICKS = 5


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 2)


class Mark(NamedTuple):
    x: float
    y: float
    row: Row
    until: float = 0  # In the chart of records, the x at which this record ended.


class EntriesChart(NamedTuple):
    bottom: int
    ticks: list[tuple[float, str]]
    marks: list[Mark]
    bound: float | None
    baseline: float | None
    turn: float  # A dot left of this x has its name on its right. Any other dot has its name on its left.


class RecordChart(NamedTuple):
    bottom: int
    dates: list[tuple[float, datetime]]
    scores: list[tuple[float, str]]
    marks: list[Mark]
    uncertain: list[tuple[float, float]]  # The start and end x of each period in which the board may be wrong.


def entries_chart(entries: Sequence[Row], bounds: Row | None) -> EntriesChart | None:
    """A dot for each entry (a user's best result): x is its latency on a log scale, and y its place on the board."""
    timed = [entry for entry in entries if entry["latency_ms"]]
    if not timed:
        return None
    bound, baseline = (bounds["sol_geomean_ms"], bounds["baseline_geomean_ms"]) if bounds else (None, None)
    logs = [math.log10(ms) for ms in (bound, baseline, *(entry["latency_ms"] for entry in timed)) if ms]
    margin = max((max(logs) - min(logs)) * 0.06, 0.02)
    x = Scale(min(logs) - margin, max(logs) + margin, 0, 100)
    named, field = timed[:NAMED_PLACES], timed[NAMED_PLACES:]
    field_top = _TOP + len(named) * _ROW_HEIGHT
    step = min(_FIELD_HEIGHT / max(len(field), 1), _ROW_HEIGHT / 2)
    heights = [*range(_TOP, field_top, _ROW_HEIGHT), *(round(field_top + i * step, 1) for i in range(len(field)))]
    marks = [Mark(x(math.log10(entry["latency_ms"])), y, entry) for entry, y in zip(timed, heights, strict=True)]
    return EntriesChart(
        bottom=round(heights[-1]) + 18,
        ticks=[(at, _round_latency(ms)) for ms in log_ticks(x.low, x.high) if 5 <= (at := x(math.log10(ms))) <= 95],
        marks=marks,
        bound=x(math.log10(bound)) if bound else None,
        baseline=x(math.log10(baseline)) if baseline else None,
        turn=58 if all(mark.x < 58 for mark in marks[:NAMED_PLACES]) else 42,
    )


def record_chart(records: Sequence[Row], doubts: Sequence[Row], now: datetime | None) -> RecordChart | None:
    """A step chart of the best published score over time. The current record's step extends to `now`."""
    if not records:
        return None
    start = records[0]["happened_at"]
    end = max(filter(None, (now, records[-1]["happened_at"], records[-1]["held_until"])))
    x = Scale(0, (end - start).total_seconds(), 1, 99)
    ticks = score_ticks([record["published_sol_score"] for record in records])
    bottom = min(_RECORD_HEIGHT, 20 + 50 * (len(ticks) - 1))
    y = Scale(ticks[0], ticks[-1], bottom, 20)
    decimals = 2 if ticks[1] - ticks[0] > 0.009 else 3

    def at(moment: datetime | None) -> float:
        return x(((moment or end) - start).total_seconds())

    moments = [start, start + (end - start) / 2, end] if (end - start).days >= 2 else sorted({start, end})
    marks = [Mark(at(row["happened_at"]), y(row["published_sol_score"]), row, at(row["held_until"])) for row in records]
    return RecordChart(
        bottom=bottom,
        dates=[(at(moment), moment) for moment in moments],
        scores=[(y(score), f"{score:.{decimals}f}") for score in ticks],
        marks=marks,
        uncertain=[(at(since), at(until)) for since, until in _doubted(doubts, start, end)],
    )


def _doubted(doubts: Sequence[Row], start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    """Merges the doubts (spans in which the board may be wrong) and clips them to the time from `start` to `end`.

    The doubts must be sorted by their start, and may overlap.
    """
    spans: list[tuple[datetime, datetime]] = []
    for doubt in doubts:
        since, until = max(doubt["starts_at"], start), min(doubt["ends_at"], end)
        if spans and since <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(until, spans[-1][1])
        elif since < until:
            spans.append((since, until))
    return spans


def log_ticks(low: float, high: float) -> list[float]:
    """Round values from 10**low to 10**high, few enough to fit a phone's screen."""
    if high - low < 0.6:
        step = _round_step((10**high - 10**low) / _MOST_TICKS)
        return [step * n for n in range(math.ceil(10**low / step), math.floor(10**high / step) + 1)]
    powers = range(max(math.floor(low), -300), min(math.ceil(high), 300) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        ticks = [m * 10.0**power for power in powers for m in multiples if low <= power + math.log10(m) <= high]
        if len(ticks) <= _MOST_TICKS:
            return ticks
    return ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]


def score_ticks(scores: list[float]) -> list[float]:
    step = _round_step(max((max(scores) - min(scores)) / 6, 0.001) if len(set(scores)) > 1 else 0.1)
    first = math.floor(min(scores) / step)
    last = max(math.ceil(max(scores) / step), 1)
    return [step * n for n in range(min(first, last - 1), last + 1)]


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= least)


def _round_latency(ms: float) -> str:
    unit, size = next((pair for pair in (("s", 1e3), ("ms", 1), ("µs", 1e-3)) if ms >= pair[1] * 0.999), ("ns", 1e-6))
    return f"{ms / size:.4g} {unit}"
