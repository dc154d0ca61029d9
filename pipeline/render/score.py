"""Prints the scores of a user's local benchmark runs: a table for each kernel, and with --cases one for each run."""

from math import ceil, floor

from pipeline.queries.connection import Row
from pipeline.queries.lookup import GpuStack
from pipeline.queries.score import Scores
from pipeline.render.columns import Field
from pipeline.render.rankings import elsewhere_footnote, marked_latency
from pipeline.render.terminal import print_fields
from pipeline.text.formatting import (
    spell_cases_faster,
    spell_gain,
    spell_gap,
    spell_group,
    spell_latency,
    spell_score,
    spell_speedup,
)
from schemas.traces import PASSED

_HOLDS_TO = "Holds to: the slowdown of every measured latency that the rank would survive."
_NEEDS = "For next, For first: the speedup of every measured latency that would take that place."


def _place(row: Row) -> str | None:
    entrants = row["entrants"] + (0 if row["current_rank"] else 1)
    return f"{row['rank']}/{entrants}{'' if row['is_complete'] else '?'}" if row["rank"] else None


def _spell_needed(speedup: float) -> str:
    """Rounds up, so that reaching the speedup shown is enough to take the place."""
    return f"{ceil(speedup * 1000) / 1000:,.3f}×"


_FIELDS = (
    Field("Solution", "solution", is_numeric=False),
    Field("File", "file", is_numeric=False),
    Field("Score", "sol_score", spell_score),
    Field("Latency", marked_latency),
    Field("Speedup", "speedup", spell_speedup, drop_order=2),
    Field("Faster", spell_cases_faster, drop_order=1),
    Field("Rank", _place),
    Field("Holds to", "max_slowdown", lambda factor: f"{floor(factor * 1000) / 1000:,.3f}×"),
    Field("To next", "gap_to_next", spell_gap, drop_order=3),
    Field("Next", "next_username", is_numeric=False),
    Field("For next", "speedup_to_next", _spell_needed),
    Field("For first", "speedup_to_first", _spell_needed),
    Field("Gain", "standings_gain", spell_gain),
)
_CASE_FIELDS = (
    Field("Case", "case_index"),
    Field("Shape", "shape", is_numeric=False),
    Field("Latency", lambda row: marked_latency(row) if row["status"] == PASSED else row["status"]),
    Field("Baseline", "baseline_ms", spell_latency),
    Field("Bound", "sol_ms", spell_latency),
    Field("Score", "sol_score", spell_score),
    Field("Lost", "points_lost", spell_score),
)
# The column that says which solution and file each case of a --best-of run was taken from. It is empty for other runs.
_CHOSEN_FIELD = Field("From", lambda row: _name(row | {"solution": row["chosen_solution"]}), is_numeric=False)


def print_scores(scores: Scores) -> None:
    for index, definition in enumerate(dict.fromkeys(total["definition"] for total in scores.totals)):
        totals = [total for total in scores.totals if total["definition"] == definition]
        first = totals[0]
        is_shared = len({total["remarks"] for total in totals}) == 1
        own_remarks = [f"{_name(total) or 'unnamed'}: {total['remarks']}" for total in totals if total["remarks"]]
        footnotes = [
            _verdict(totals, " and ".join(map(str, scores.team))) if scores.team else "",
            *([first["remarks"]] if is_shared else own_remarks),
            _HOLDS_TO if any(total["max_slowdown"] for total in totals) else "",
            _NEEDS if any(total["speedup_to_first"] for total in totals) else "",
            "Nobody is ranked in this group yet." if first["is_complete"] and not first["entrants"] else "",
            elsewhere_footnote(scores.ranked_on.get(definition, []), GpuStack(first["gpu"], first["stack_version"])),
        ]
        if index:
            print()
        print_fields(spell_group(first), _FIELDS, totals, footnotes)
        for total in totals if scores.cases else ():
            print()
            title = f"Cases of {_name(total) or 'the solution'}, costliest first"
            fields = _CASE_FIELDS if total["file"] else (*_CASE_FIELDS, _CHOSEN_FIELD)
            print_fields(title, fields, scores.cases[total["run_id"]])


def _verdict(totals: list[Row], team: str) -> str:
    """A sentence on whether the best of a definition's runs would improve the team's result."""
    run = max(totals, key=lambda run: (run["passed_count"] == run["fast_1_total"], run["sol_score"] or 0))
    name = _name(run) or "the run"
    caveat = "" if run["is_complete"] else ", by the results on record"
    if run["is_improvement"] is None:
        return f"It is not known whether {name} is an improvement for {team}."
    if run["is_improvement"]:
        move = f"from rank {run['current_rank']} to {run['rank']}" if run["current_rank"] else f"to rank {run['rank']}"
        effect = f"keep {team} at rank {run['rank']}" if run["rank"] == run["current_rank"] else f"take {team} {move}"
        gain = f"add {run['standings_gain']:.6f} to the overall score"
        return f"An improvement{caveat}: {name} would {effect}, and {gain}."
    if run["current_rank"]:
        score = spell_score(run["current_sol_score"])
        return f"No improvement{caveat}: {team} would stay at rank {run['rank']} with {score}."
    return f"No improvement: {team} would stay unranked."


def _name(total: Row) -> str:
    return " in ".join(filter(None, [total["solution"], total["file"]]))
