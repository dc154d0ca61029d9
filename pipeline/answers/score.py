"""What local harness traces would score."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.display import Field
from pipeline.answers.phrases import spell_cases_faster, spell_group, spell_shapes
from pipeline.answers.query import Row, Rows, fetch
from pipeline.answers.trials import TABLE, Run, load_runs
from pipeline.render.formats import Format
from pipeline.render.spelling import (
    counted,
    first_few,
    spell_axes,
    spell_gap,
    spell_latency,
    spell_score,
    spell_speedup,
)
from schemas.errors import PipelineError
from schemas.traces import PASSED

_MISSING = "MISSING"
_FIELDS = (
    Field("Solution", "solution", is_numeric=False),
    Field("Score", "sol_score", spell_score),
    Field("Latency", "latency_ms", spell_latency),
    Field("Speedup", "speedup", spell_speedup, drop_order=2),
    Field("Faster", "faster", drop_order=1),
    Field("Rank", "place"),
    Field("To next", "gap_to_next", spell_gap),
    Field("Next", "next_username", is_numeric=False),
)
_CASE_FIELDS = (
    Field("Case", "case_index"),
    Field("Shape", "shape", is_numeric=False),
    Field("Latency", "timing"),
    Field("Baseline", "baseline_ms", spell_latency),
    Field("Bound", "sol_ms", spell_latency),
    Field("Score", "sol_score", spell_score),
    Field("Lost", "points_lost", spell_score),
)


def print_scores(
    connection: DuckDBPyConnection, paths: Sequence[Path], stack: str | None, by_case: bool, format: Format
) -> None:
    runs = load_runs(connection, paths)
    for run in runs:
        if len(run.strays) == len(run.trials):
            first = spell_axes(run.trials[0].axes)
            raise PipelineError(f"no trial has the axes of a case of {run.definition}; the first has {first}")
    filled = lookup.setups_in(connection, "leaderboard where gpu in (select gpu from core.bounds)")
    if filled or stack is not None:
        _, stack = lookup.choose_setup(connection, filled, None, stack)
    totals = fetch(connection, f"from trial_scores('{TABLE}', ?::varchar) order by run_id", stack)
    cases = fetch(connection, f"from trial_cases('{TABLE}') order by run_id, points_lost desc, case_index")
    cases_of: list[list[Row]] = [[] for _ in runs]
    for case in cases:
        cases_of[case["run_id"]].append(case)
        case["solution"] = runs[case["run_id"]].solution
        case["remarks"] = f"Mean of {case['trial_count']} trials." if _is_mean(case) else None
    for run, total, own in zip(runs, totals, cases_of, strict=True):
        for case, shape in zip(own, spell_shapes(own), strict=True):
            case["shape"] = shape
        total |= {"solution": run.solution, "score_method": None if total["sol_score"] is None else "exact"}
        total["remarks"] = " ".join(_remarks(run, total, own)) or None

    if format is Format.TABLE:
        _print_tables(connection, totals, cases_of if by_case else [])
    else:
        rows = cases if by_case else totals
        columns = dict.fromkeys(["definition", "solution", *rows[0]])
        display.print_records(Rows([name for name in columns if name != "run_id"], rows), format)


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
    if strays := list(dict.fromkeys(spell_axes(trial.axes) for trial in run.strays)):
        yield f"Ignored, as the definition has no such case: {first_few(strays, '; ')}."
    if any(trial.gpu is None and trial.status == PASSED for trial in run.trials):
        yield f"The trace names no hardware, so the {total['gpu']} is assumed."
    if total["sol_score"] is None:
        yield "No score: the definition has no real bounds yet."


def _print_tables(connection: DuckDBPyConnection, totals: list[Row], cases_of: list[list[Row]]) -> None:
    for index, definition in enumerate(dict.fromkeys(total["definition"] for total in totals)):
        own = [total | _cells(total) for total in totals if total["definition"] == definition]
        footnotes = [
            f"{total['solution'] or 'unnamed'}: {total['remarks']}" if len(own) > 1 else total["remarks"]
            for total in own
            if total["remarks"]
        ]
        footnotes.append("" if own[0]["entrants"] else "Nobody is ranked in this group yet.")
        filled = lookup.setups_in(connection, "leaderboard where definition = ? and gpu = ?", definition, own[0]["gpu"])
        footnotes.append(lookup.other_setups(filled, (own[0]["gpu"], own[0]["stack_version"])))
        if index:
            print()
        display.print_fields(spell_group(own[0]), _FIELDS, own, footnotes)
        for total in own if cases_of else ():
            cases = [case | {"timing": _timing(case)} for case in cases_of[total["run_id"]]]
            print()
            display.print_fields(
                f"Cases of {total['solution'] or 'the solution'}, costliest first", _CASE_FIELDS, cases
            )


def _cells(total: Row) -> Row:
    place = total["rank"] and f"{total['rank']}/{total['entrants'] + 1}"
    return {"faster": spell_cases_faster(total), "place": place}


def _timing(case: Row) -> str:
    return spell_latency(case["latency_ms"]) if case["status"] == PASSED else str(case["status"])
