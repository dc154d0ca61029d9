"""The scores, latencies and speedups that the stand-in (the local imitation of the API) derives from per-case timings.

The warehouse recomputes these in SQL. They are worked out separately here so that each checks the other.
"""

from collections.abc import Sequence
from math import exp, log
from typing import Any

Json = dict[str, Any]
Timings = Sequence[float | None]  # In milliseconds and in case order; None is a failed case.

RESULT_FIELDS = ("is_correct", "sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")


def geomean(values: Sequence[float]) -> float:
    return exp(sum(map(log, values)) / len(values))


def column(kernel: Json, name: str) -> list[float]:
    return [case[name] for case in kernel["workloads"]]


def case_score(latency: float, case: Json) -> float:
    bound: float = case["sol_ms"]
    headroom: float = case["baseline_latency_ms"] - bound
    if latency <= bound:
        return 1.0
    return headroom / (latency - bound + headroom) if headroom > 0 else 0.0


def totals(kernel: Json, timings: Timings) -> Json:
    """The result fields of a row of /submissions. Its speedup is the arithmetic mean of the cases' speedups."""
    timed = [(ms, case) for ms, case in zip(timings, kernel["workloads"], strict=True) if ms is not None]
    speedups = [case["baseline_latency_ms"] / ms for ms, case in timed]
    return {
        "is_correct": len(timed) == len(timings),
        "sol_score": round(sum(case_score(ms, case) for ms, case in timed) / len(timings), 6),
        "latency_ms": round(geomean([ms for ms, _ in timed]), 6) if timed else None,
        "avg_speedup": round(sum(speedups) / len(timed), 4) if timed else None,
        "fast_1_count": sum(speedup > 1 for speedup in speedups),
        "fast_1_total": len(timings),
    }


def board_speedup(kernel: Json, latency_ms: float) -> float:
    """The speedup that a board (a kernel's ranking) shows. Unlike in `totals`, it is a ratio of geometric means."""
    return round(geomean(column(kernel, "baseline_latency_ms")) / latency_ms, 4)


def benchmark_results(kernel: Json, timings: Timings) -> list[Json]:
    """Per-case results as the API gives them: out of order, and with only the axes that vary between cases."""
    variable = [name for name, axis in kernel["axes"].items() if axis["type"] == "var"]
    results: list[Json] = [
        {
            "workload_axes": {name: case["axes"][name] for name in variable},
            "latency_ms": ms,
            "baseline_latency_ms": None if ms is None else case["baseline_latency_ms"],
            "speedup_factor": None if ms is None else round(case["baseline_latency_ms"] / ms, 4),
            "sol_score": 0.0 if ms is None else round(case_score(ms, case), 6),
        }
        for ms, case in zip(timings, kernel["workloads"], strict=False)
    ]
    return sorted(results, key=lambda result: list(result["workload_axes"].values()), reverse=True)
