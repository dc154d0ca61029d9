"""The scores of local traces: a table for each definition, and if asked one for each solution's cases."""

from math import floor

from pipeline.queries.connection import Row
from pipeline.queries.lookup import GpuStack
from pipeline.queries.score import Scores
from pipeline.render.columns import Field
from pipeline.render.formats import Format
from pipeline.render.rankings import elsewhere_footnote, marked_latency
from pipeline.render.rows import print_doubt, print_records
from pipeline.render.terminal import print_fields
from pipeline.text.formatting import (
    spell_cases_faster,
    spell_gap,
    spell_group,
    spell_latency,
    spell_score,
    spell_speedup,
)
from schemas.traces import PASSED

_HOLDS_TO = "Holds to: the slowdown of every measured latency that the rank would survive."
_FIELDS = (
    Field("Solution", "solution", is_numeric=False),
    Field("File", "file", is_numeric=False),
    Field("Score", "sol_score", spell_score),
    Field("Latency", marked_latency),
    Field("Speedup", "speedup", spell_speedup, drop_order=2),
    Field("Faster", spell_cases_faster, drop_order=1),
    Field(
        "Rank", lambda row: row["rank"] and f"{row['rank']}/{row['entrants'] + 1}{'' if row['is_complete'] else '?'}"
    ),
    Field("Holds to", "max_slowdown", lambda factor: f"{floor(factor * 1000) / 1000:,.3f}×"),
    Field("To next", "gap_to_next", spell_gap),
    Field("Next", "next_username", is_numeric=False),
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


def print_scores(scores: Scores, by_case: bool, format: Format) -> None:
    if format is Format.TABLE:
        _print_tables(scores, by_case)
    else:
        print_records(scores.cases if by_case else scores.totals, format)
    print_doubt(scores.totals.doubt, format)


def _print_tables(scores: Scores, by_case: bool) -> None:
    for index, (definition, ranked_on) in enumerate(scores.ranked_on.items()):
        totals = [total for total in scores.totals if total["definition"] == definition]
        first = totals[0]
        is_shared = len({total["remarks"] for total in totals}) == 1
        own_remarks = [f"{_name(total) or 'unnamed'}: {total['remarks']}" for total in totals if total["remarks"]]
        footnotes = [
            *([first["remarks"]] if is_shared else own_remarks),
            _HOLDS_TO if any(total["max_slowdown"] for total in totals) else "",
            "Nobody is ranked in this group yet." if first["is_complete"] and not first["entrants"] else "",
            elsewhere_footnote(ranked_on, GpuStack(first["gpu"], first["stack_version"])),
        ]
        if index:
            print()
        print_fields(spell_group(first), _FIELDS, totals, footnotes)
        for total in totals if by_case else ():
            cases = [case for case in scores.cases if case["run_id"] == total["run_id"]]
            print()
            print_fields(f"Cases of {_name(total) or 'the solution'}, costliest first", _CASE_FIELDS, cases)


def _name(total: Row) -> str:
    return " in ".join(filter(None, [total["solution"], total["file"]]))
