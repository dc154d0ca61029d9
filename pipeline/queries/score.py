"""What local harness traces would score."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.queries import lookup
from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.trials import TABLE, Run, load_runs
from pipeline.text.formatting import counted, first_few, spell_axes, spell_shapes
from schemas.errors import PipelineError
from schemas.traces import PASSED

_MISSING = "MISSING"
_LAST_COLUMNS = ("is_complete", "is_below_bound", "max_slowdown", "slowdown", "has_locked_clocks", "file")


class Scores(NamedTuple):
    """The rows of one run, which is a solution on a definition, share a run_id."""

    totals: Rows
    cases: Rows
    ranked_on: dict[str, list[lookup.GpuStack]]  # By definition.

    @property
    def faulty(self) -> list[Row]:
        """The runs that the board would not rank, or that are under the bound."""
        return [run for run in self.totals if run["passed_count"] < run["fast_1_total"] or run["is_below_bound"]]


def score(
    warehouse: Warehouse,
    paths: Sequence[Path],
    stack: str | None,
    *,
    kernel: str | None = None,
    by_file: bool = False,
    slowdown: float = 1,
) -> Scores:
    runs = load_runs(warehouse, paths, kernel, by_file, slowdown)
    for run in runs:
        if len(run.strays) == len(run.trials):
            first = spell_axes(run.trials[0].axes)
            raise PipelineError(f"no trial has the axes of a case of {run.definition}; the first has {first}")
    ranked = lookup.gpu_stacks(warehouse, "(from leaderboard where gpu in (select gpu from core.bounds))")
    ranked = ranked or lookup.gpu_stacks(warehouse, "(from core.boards where gpu in (select gpu from core.bounds))")
    if ranked or stack is not None:
        stack = lookup.choose_gpu_stack(warehouse, ranked, None, stack).stack_version
    totals = warehouse.rows(f"from trial_scores('{TABLE}', ?::varchar) order by run_id", stack)
    cases = warehouse.rows(f"from trial_cases('{TABLE}') order by run_id, points_lost desc, case_index")
    for run, total in zip(runs, totals, strict=True):
        asked = {"slowdown": slowdown, "file": str(min(run.files)) if by_file else None}
        own = [case for case in cases if case["run_id"] == total["run_id"]]
        for case, shape in zip(own, spell_shapes(own), strict=True):
            remark = f"Mean of {case['trial_count']} trials." if _is_mean(case) else None
            case |= {"solution": run.solution, "remarks": remark, "shape": shape} | asked
        total |= {"solution": run.solution, "score_method": None if total["sol_score"] is None else "exact"}
        total |= asked | {
            "max_slowdown": total["max_slowdown"] and total["max_slowdown"] * slowdown,
            "has_locked_clocks": _has_locked_clocks(run),
        }
        total["remarks"] = " ".join(_remarks(run, total, own)) or None
    gpus = {total["definition"]: total["gpu"] for total in totals}
    ranked_on = {name: lookup.gpu_stacks(warehouse, "leaderboard", definition=name, gpu=gpus[name]) for name in gpus}
    doubt = Completeness(warehouse).of_boards(map(group_of, totals))
    return Scores(_arranged(totals, doubt), _arranged(cases, doubt), ranked_on)


def _arranged(rows: list[Row], doubt: str | None) -> Rows:
    middle = (name for name in rows[0] if name not in ("run_id", *_LAST_COLUMNS))
    last = (name for name in _LAST_COLUMNS if name in rows[0])
    return Rows(dict.fromkeys(["definition", "solution", *middle, *last]), rows, doubt)


def _has_locked_clocks(run: Run) -> bool | None:
    """False if any timed trial says that they were not, true if all say that they were, and else not known."""
    said = {trial.has_locked_clocks for trial in run.trials if trial.latency_ms}
    if False in said:
        return False
    return True if said == {True} else None


def _is_mean(case: Row) -> bool:
    return bool(case["status"] == PASSED and case["trial_count"] > 1)


def _remarks(run: Run, total: Row, cases: list[Row]) -> Iterator[str]:
    def named(case: Row) -> str:
        return f"case {case['case_index']} ({case['shape']})"

    cases = sorted(cases, key=lambda case: case["case_index"])
    if failed := [f"{named(case)} {case['status']}" for case in cases if case["status"] not in (PASSED, _MISSING)]:
        yield f"Failed, and counted as 0: {', '.join(failed)}."
    if missing := [named(case) for case in cases if case["status"] == _MISSING]:
        yield f"Missing, and counted as 0: {', '.join(missing)}."
    if failed or missing:
        yield "The board ranks a solution only if every case passes."
    if counts := sorted(case["trial_count"] for case in cases if _is_mean(case)):
        span = f"{counts[0]} to {counts[-1]}" if counts[0] < counts[-1] else counts[0]
        yield f"The latency is the mean of {span} trials for {counted(len(counts), 'case')}."
    if len(run.files) > 1 and any(case["trial_count"] > 1 for case in cases):
        yield f"The trials of {len(run.files)} files share this solution's name; --by-file keeps them apart."
    if total["is_below_bound"]:
        yield "The latency is under the speed-of-light bound, so check what was timed."
    if strays := list(dict.fromkeys(spell_axes(trial.axes) for trial in run.strays)):
        yield f"Ignored, as the definition has no such case: {first_few(strays, '; ')}."
    if any(trial.gpu is None and trial.status == PASSED for trial in run.trials):
        yield f"The trace names no hardware, so the {total['gpu']} is assumed."
    if total["slowdown"] != 1:
        yield f"Scored at {total['slowdown']:g} times the measured latencies."
    if total["passed_count"] and not total["has_locked_clocks"]:
        advice = "; --slowdown X scores at X times the latencies" if total["slowdown"] == 1 else ""
        if total["has_locked_clocks"] is None:
            yield f"It is not known whether the clocks were locked. If not, NVIDIA's run may be slower{advice}."
        else:
            yield f"The clocks were not locked, so NVIDIA's run may be slower{advice}."
    if total["sol_score"] is None:
        yield "No score: the definition has no real bounds yet."
