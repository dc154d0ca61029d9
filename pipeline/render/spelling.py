"""Figures as people read them, the same on the command line and in the report."""

from collections.abc import Mapping, Sequence
from datetime import datetime

FEW = 5
# Each unit, how many of it make a millisecond, its decimals, and the figure from which the next entry takes over.
_LATENCY_UNITS = (("ns", 1e6, 0, 1000), ("µs", 1e3, 2, 10), ("µs", 1e3, 1, 1000), ("ms", 1.0, 2, 1000))


def spell_latency(ms: float) -> str:
    """A latency in a fitting unit, such as "1.51 ms" or "130.2 µs"."""
    for unit, per_ms, decimals, limit in _LATENCY_UNITS:
        if abs(round(ms * per_ms, decimals)) < limit:
            return f"{ms * per_ms:.{decimals}f} {unit}"
    return f"{ms / 1000:.2f} s"


def spell_score(score: float) -> str:
    return f"{score:.4f}"


def spell_gap(gap: float) -> str:
    """A gap too small for four decimals still is one."""
    return f"{gap:.6f}" if 0 < abs(gap) < 5e-5 else spell_score(gap)


def spell_speedup(speedup: float) -> str:
    return f"{speedup:,.2f}×"


def spell_day(moment: datetime) -> str:
    return moment.date().isoformat()


def spell_minute(moment: datetime) -> str:
    return moment.isoformat(" ", "minutes")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spell_axes(axes: Mapping[str, int]) -> str:
    return " ".join(f"{name}={value}" for name, value in axes.items())


def first_few(names: Sequence[str], separator: str = ", ") -> str:
    return separator.join([*names[:FEW], "..."] if len(names) > FEW else names)
