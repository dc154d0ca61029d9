"""The query for `pipeline score`: how local benchmark traces would score and rank on the leaderboard.

A trial is one timing of one test case. A run is all the trials of one solution on one definition (benchmark problem).
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from pipeline.queries import lookup
from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.trials import TABLE, Run, create_trials, read_runs
from pipeline.text.formatting import counted, first_few, spell_axes, spell_shapes
from pipeline.text.name_matching import User
from schemas.errors import PipelineError, UsageError
from schemas.traces import PASSED

_BEST_OF = "best-of"
_MISSING = "MISSING"
_MAX_SLOWDOWN = 1000
_LAST_COLUMNS = (
    *("is_complete", "is_below_bound", "max_slowdown", "slowdown", "has_locked_clocks", "file"),
    *("speedup_to_next", "speedup_to_first", "below_bound_ahead"),
    *("is_improvement", "current_rank", "current_sol_score", "standings_gain"),
    *("timer_failure_count", "chosen_solution"),
)
_CASES = f"""
    from trial_cases('{TABLE}') where ? or status <> 'PASSED' or trial_count > 1 or timer_failure_count > 0
    order by run_id, points_lost desc, case_index
"""
_RANKED_ON = """
    select distinct definition, gpu, stack_version from leaderboard semi join core.bounds using (definition, gpu)
    order by stack_order(stack_version) desc, stack_version
"""


@dataclass(frozen=True)
class ScoreOptions:
    users: Sequence[str]
    kernel: str | None
    stack: str | None
    by_case: bool
    by_file: bool
    best_of: bool
    slowdown: float

    def __post_init__(self) -> None:
        if not 1 / _MAX_SLOWDOWN <= self.slowdown <= _MAX_SLOWDOWN:
            raise UsageError(
                f"--slowdown takes a factor like 1.2, from 0.001 to {_MAX_SLOWDOWN}, not {self.slowdown:g}"
            )


class Scores(NamedTuple):
    """A run has one row in `totals` and a row for each case in `cases`. These rows share a run_id."""

    rows: Rows  # The rows to print: the totals, or the cases with --cases.
    totals: Rows
    cases: dict[int, list[Row]]  # By run_id. Empty without --cases.
    team: list[User]
    ranked_on: dict[str, list[lookup.GpuStack]]  # By definition.

    def check(self) -> None:
        """Raises PipelineError if a run fails or lacks a case, or is faster than the speed-of-light bound.

        If users were named, it also raises unless some run is known to improve on their best result.
        """
        if faulty := [run for run in self.totals if run["passed_count"] < run["fast_1_total"] or run["is_below_bound"]]:
            names = first_few(list(dict.fromkeys(run["definition"] for run in faulty)))
            raise PipelineError(f"{counted(len(faulty), 'run')} not passing every case, or under the bound, on {names}")
        if self.team and not any(run["is_improvement"] for run in self.totals):
            verdict = "is" if all(run["is_improvement"] is False for run in self.totals) else "is known to be"
            raise PipelineError(f"no run {verdict} an improvement for {' and '.join(map(str, self.team))}")


def score(warehouse: Warehouse, traces: Sequence[object], options: ScoreOptions) -> Scores:
    team = lookup.find_users(warehouse, options.users, may_be_new=True)
    runs = read_runs(warehouse, traces, options.kernel, options.by_file)
    create_trials(warehouse, runs, options.slowdown)
    chosen = _add_best_of(warehouse, runs) if options.best_of else {}
    query = f"from trial_scores('{TABLE}', ?::varchar, who := ?::json) order by run_id"
    totals = warehouse.rows(query, _stack(warehouse, options.stack), json.dumps(lookup.accounts_of(team)))
    cases = _cases_by_run(warehouse, options.by_case)

    def origin(run: Run) -> Row:
        return {"slowdown": options.slowdown, "file": min(run.files, default=None) if options.by_file else None}

    for run, total in zip(runs, totals, strict=True):
        total |= origin(run) | {
            "solution": run.solution,
            "score_method": None if total["sol_score"] is None else "exact",
            "max_slowdown": total["max_slowdown"] and total["max_slowdown"] * options.slowdown,
            "has_locked_clocks": _has_locked_clocks(run),
        }
        total["remarks"] = " ".join(_remarks(run, total, cases[total["run_id"]])) or None
        for case in cases[total["run_id"]] if options.by_case else ():
            source = chosen.get((case["run_id"], case["case_index"]))
            case |= origin(source or run) | {
                "solution": run.solution,
                "remarks": f"Mean of {case['trial_count']} trials." if _is_mean(case) else None,
                "shape": case.pop("shape"),  # Reinserted so that its column comes after `remarks`.
                "chosen_solution": source and source.solution,
            }
    warning = Completeness(warehouse).of_boards(map(group_of, totals))
    rows = [case for total in totals for case in cases[total["run_id"]]] if options.by_case else totals
    return Scores(_arranged(rows, warning), totals, cases if options.by_case else {}, team, _ranked_on(warehouse))


def _stack(warehouse: Warehouse, asked: str | None) -> str | None:
    """The version of NVIDIA's evaluator to rank on. By default it is the newest with results, as for a submission."""
    ranked = lookup.gpu_stacks(warehouse, "(from leaderboard where gpu in (select gpu from core.bounds))")
    ranked = ranked or lookup.gpu_stacks(warehouse, "(from core.boards where gpu in (select gpu from core.bounds))")
    if not ranked and asked is None:
        return None
    return lookup.choose_gpu_stack(warehouse, ranked, None, asked).stack_version


def _add_best_of(warehouse: Warehouse, runs: list[Run]) -> dict[tuple[int, int], Run]:
    """Adds a "best-of" run for each definition, which takes each case from the run that passed it fastest.

    The new runs go into both `runs` and the trials table. Returns the source run for each (run_id, case index).
    """
    renumbered = f"select * replace (run_id - 1 + {len(runs)} as run_id) from trial_best_of('{TABLE}')"
    warehouse.connection.execute(f"create temp table best_of as {renumbered}")
    warehouse.connection.execute(f"insert into {TABLE} by name select * exclude (chosen_run_id) from best_of")
    added: dict[int, Run] = {}
    chosen = {}
    for row in warehouse.rows("from best_of order by run_id"):
        run = added.setdefault(row["run_id"], Run(row["definition"], _BEST_OF))
        if row["chosen_run_id"] is not None:
            source = chosen[row["run_id"], row["position"]] = runs[row["chosen_run_id"]]
            run.trials += source.trials  # `_remarks` takes the clocks and the hardware from the trials.
    runs += added.values()
    return chosen


def _cases_by_run(warehouse: Warehouse, is_every_case: bool) -> dict[int, list[Row]]:
    """The cases of each run, sorted by points lost, with their shapes in words.

    Unless `is_every_case` is set, returns only the cases that need a remark: failed, missing or timed repeatedly.
    """
    shapes = {}
    known = warehouse.rows(f"from cases semi join {TABLE} using (definition) order by definition, case_index")
    for definition, own in groupby(known, itemgetter("definition")):
        shapes[definition] = spell_shapes(list(own))
    by_run = defaultdict(list)
    for case in warehouse.rows(_CASES, is_every_case):
        by_run[case["run_id"]].append(case | {"shape": shapes[case["definition"]][case["case_index"]]})
    return by_run


def _ranked_on(warehouse: Warehouse) -> dict[str, list[lookup.GpuStack]]:
    ranked_on = defaultdict(list)
    for row in warehouse.rows(_RANKED_ON):
        ranked_on[row["definition"]].append(lookup.GpuStack(row["gpu"], row["stack_version"]))
    return ranked_on


def _arranged(rows: list[Row], warning: str | None) -> Rows:
    middle = (name for name in rows[0] if name not in ("run_id", *_LAST_COLUMNS))
    last = (name for name in _LAST_COLUMNS if name in rows[0])
    return Rows(dict.fromkeys(["definition", "solution", *middle, *last]), rows, warning)


def _has_locked_clocks(run: Run) -> bool | None:
    """Whether the GPU's clocks were locked: False if any timed trial says no, True if all say yes, otherwise None."""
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
    untimed = [case for case in cases if case["timer_failure_count"]]
    if retried := [named(case) for case in untimed if case["status"] == PASSED]:
        yield f"Trials on which the timer failed are left out, since another passed: {', '.join(retried)}."
    if to_retry := [
        named(case)
        for case in untimed
        if case["timer_failure_count"] == case["trial_count"] and case["status"] != PASSED
    ]:
        yield f"The timer failed, so time these again and score both traces: {', '.join(to_retry)}."
    if counts := sorted(case["trial_count"] for case in cases if _is_mean(case)):
        span = f"{counts[0]} to {counts[-1]}" if counts[0] < counts[-1] else counts[0]
        yield f"The latency is the mean of {span} trials for {counted(len(counts), 'case')}."
    if len(run.files) > 1 and any(case["trial_count"] > 1 for case in cases):
        yield f"The trials of {len(run.files)} files share this solution's name; --by-file keeps them apart."
    if total["is_below_bound"]:
        yield "The latency is under the speed-of-light bound, so check what was timed."
    if total["below_bound_ahead"]:
        yield f"Ahead, but under the bound and so no target: {counted(total['below_bound_ahead'], 'result')}."
    if unmatched := list(dict.fromkeys(spell_axes(trial.axes) for trial in run.unmatched)):
        yield f"Ignored, as the definition has no such case: {first_few(unmatched, '; ')}."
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
