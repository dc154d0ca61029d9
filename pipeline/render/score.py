"""The scores of local traces: a table for each definition, and if asked one for each solution's cases."""

from pipeline.queries.lookup import GpuStack
from pipeline.queries.score import Scores
from pipeline.render.columns import Field
from pipeline.render.formats import Format
from pipeline.render.rankings import elsewhere_footnote
from pipeline.render.rows import print_records
from pipeline.render.terminal import print_fields
from pipeline.spelling import spell_cases_faster, spell_gap, spell_group, spell_latency, spell_score, spell_speedup
from schemas.traces import PASSED

_FIELDS = (
    Field("Solution", "solution", is_numeric=False),
    Field("Score", "sol_score", spell_score),
    Field("Latency", "latency_ms", spell_latency),
    Field("Speedup", "speedup", spell_speedup, drop_order=2),
    Field("Faster", spell_cases_faster, drop_order=1),
    Field("Rank", lambda row: row["rank"] and f"{row['rank']}/{row['entrants'] + 1}"),
    Field("To next", "gap_to_next", spell_gap),
    Field("Next", "next_username", is_numeric=False),
)
_CASE_FIELDS = (
    Field("Case", "case_index"),
    Field("Shape", "shape", is_numeric=False),
    Field("Latency", lambda row: spell_latency(row["latency_ms"]) if row["status"] == PASSED else row["status"]),
    Field("Baseline", "baseline_ms", spell_latency),
    Field("Bound", "sol_ms", spell_latency),
    Field("Score", "sol_score", spell_score),
    Field("Lost", "points_lost", spell_score),
)


def print_scores(scores: Scores, by_case: bool, format: Format) -> None:
    if format is not Format.TABLE:
        print_records(scores.cases if by_case else scores.totals, format)
        return
    for index, (definition, ranked_on) in enumerate(scores.ranked_on.items()):
        totals = [total for total in scores.totals if total["definition"] == definition]
        footnotes = [
            f"{total['solution'] or 'unnamed'}: {total['remarks']}" if len(totals) > 1 else total["remarks"]
            for total in totals
            if total["remarks"]
        ]
        footnotes.append("" if totals[0]["entrants"] else "Nobody is ranked in this group yet.")
        footnotes.append(elsewhere_footnote(ranked_on, GpuStack(totals[0]["gpu"], totals[0]["stack_version"])))
        if index:
            print()
        print_fields(spell_group(totals[0]), _FIELDS, totals, footnotes)
        for total in totals if by_case else ():
            cases = [case for case in scores.cases if case["run_id"] == total["run_id"]]
            print()
            print_fields(f"Cases of {total['solution'] or 'the solution'}, costliest first", _CASE_FIELDS, cases)
