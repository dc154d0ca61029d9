"""Formats figures and fields as text, so that the command line and the report show them alike."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

FEW = 5
# Each row is (unit, units per millisecond, decimals, limit). The first row whose limit exceeds the value is used.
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
    """A difference in score. It gets six decimals if four would round it to 0.0000."""
    return f"{gap:.6f}" if 0 < abs(gap) < 5e-5 else spell_score(gap)


def spell_gain(gain: float) -> str:
    """A gain in a user's mean score. It needs six decimals: 0.004 more on one of 94 kernels adds only 0.00004."""
    return f"+{gain:.6f}"


def spell_speedup(speedup: float) -> str:
    return f"{speedup:,.2f}×"


def spell_day(moment: datetime) -> str:
    return moment.date().isoformat()


def spell_stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"


def spell_minute(moment: datetime) -> str:
    return moment.isoformat(" ", "minutes")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spell_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def spell_axes(axes: Mapping[str, int]) -> str:
    return " ".join(f"{name}={value}" for name, value in axes.items())


def first_few(names: Sequence[str], separator: str = ", ") -> str:
    return separator.join([*names[:FEW], "..."] if len(names) > FEW else names)


def spell_ineligible(reason: str) -> str:
    return "the parent of a collection upload" if reason == "collection" else reason.replace("_", " ")


def spell_rank(row: Mapping[str, Any]) -> str:
    """The rank of a row of the view `placings`, such as "3 of 40", or the reason why it has no rank."""
    size = f"{row['entrants']}" if row["is_complete"] else f"the {row['entrants']} on record"
    if row["rank"]:
        return f"{row['rank']} of {size}" if row["is_complete"] else f"not known ({row['rank']} of {size})"
    reason = spell_ineligible(row["ineligible_reason"]) if row["ineligible_reason"] else None
    entry = row["user_rank"] and f"the user's entry is {row['user_rank']} of {size}"
    return f"none ({'; '.join(filter(None, [reason, entry])) or 'the board leaves it out'})"


def spell_cases_faster(row: Mapping[str, Any]) -> str | None:
    count, total = row["fast_1_count"], row["fast_1_total"]
    return None if None in (count, total) else f"{count}/{total}"


def spell_group(row: Mapping[str, Any]) -> str:
    stack = row["stack_version"] and f"stack {row['stack_version']}"
    return " · ".join(filter(None, [row["definition"], row["gpu"], stack]))


def spell_recomputed(row: Mapping[str, Any]) -> str | None:
    """The score as we recompute it, with a tilde in front if it is an estimate."""
    score = row["recomputed_sol_score"]
    return None if score is None else ("~" if row["score_method"] == "estimate" else "") + spell_score(score)


def spell_interval(row: Mapping[str, Any]) -> str | None:
    """The range of scores that a result's latency and speedup allow, and whether its published score is in the range.

    The limits keep all six decimals, because rounding could put a possible score outside them.
    """
    low, high, is_possible = row["score_low"], row["score_high"], row["is_possible"]
    if low is None:
        return "none: no timings have both this latency and this speedup" if is_possible is False else None
    limits = f"{low:.6f}" if low == high else f"{low:.6f} to {high:.6f}"
    if is_possible is None:
        return limits
    return f"{limits}, so the published {row['published_sol_score']:.6f} is {'' if is_possible else 'im'}possible"


def spell_shapes(cases: Sequence[Mapping[str, Any]]) -> list[str]:
    """Labels each case of a definition with the axes that differ between the cases, such as "batch=8 seq=128"."""
    shapes = [json.loads(case["axes"]) for case in cases]
    varying = {name for axes in shapes for name in axes if axes[name] != shapes[0].get(name)}
    return [spell_axes({name: axes[name] for name in axes if name in varying or not varying}) for axes in shapes]
