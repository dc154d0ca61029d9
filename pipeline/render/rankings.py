"""A board, standings and headroom."""

from collections.abc import Sequence

from pipeline import spelling
from pipeline.queries.connection import Row
from pipeline.queries.lookup import GpuStack
from pipeline.queries.rankings import Board, Headroom, Standings
from pipeline.render.columns import Field
from pipeline.render.terminal import print_fields
from pipeline.spelling import counted, spell_day, spell_gap, spell_latency, spell_minute, spell_score, spell_speedup


def print_board(board: Board) -> None:
    rows = board.rows
    title = spelling.spell_group({"definition": board.definition, **board.gpu_stack._asdict()})
    if board.as_of is not None:
        title += f" · as of {spell_minute(board.as_of)} UTC"
    fields = [
        Field("Rank", "rank"),
        Field("User", "username", is_numeric=False),
        Field("Score", "published_sol_score", spell_score),
        Field("Recomputed", spelling.spell_recomputed, drop_order=4),
        Field("Latency", _marked_latency),
        Field("Speedup", "recomputed_speedup", spell_speedup, drop_order=3),
        Field("Faster", spelling.spell_cases_faster, drop_order=2),
        Field("Submitted", "submitted_at", spell_day, drop_order=1),
        Field("Id", "submission_id"),
    ]
    footnotes = [
        "" if rows else "No ranked results.",
        estimate_footnote(rows),
        "! Under the speed-of-light bound." if any(row["is_below_bound"] for row in rows) else "",
        "A result without an id is known only from a board." if _has_null(rows, "submission_id") else "",
        elsewhere_footnote(board.ranked_on, board.gpu_stack),
    ]
    print_fields(title, fields, rows, footnotes)


def print_standings(standings: Standings) -> None:
    rows, (gpu, stack) = standings.rows, standings.gpu_stack
    count = standings.definition_counts.get(standings.collection)
    size = f" ({counted(count, 'definition')})" if count else ""
    others = ", ".join(sorted(standings.definition_counts.keys() - {standings.collection}))
    fields = [
        Field("Rank", "rank"),
        Field("User", "username", is_numeric=False),
        Field("Score", "sol_score", spell_score),
        Field("Solved", "solved_count"),
        Field("Last result", "last_submitted_at", spell_day, drop_order=1),
        Field("Published rank", "published_rank"),
        Field("Published score", "published_sol_score", spell_score, drop_order=2),
    ]
    footnotes = [
        "" if rows else "No ranked results.",
        "A user without a rank is known only from the collection's board." if _has_null(rows, "rank") else "",
        elsewhere_footnote(standings.ranked_on, standings.gpu_stack),
        f"Other collections: {others}." if others else "",
    ]
    print_fields(f"Standings of {standings.collection}{size} · {gpu} · stack {stack}", fields, rows, footnotes)


def print_headroom(headroom: Headroom) -> None:
    rows, (gpu, stack) = headroom.rows, headroom.gpu_stack
    title = f"Headroom of {headroom.user} in {headroom.collection} · {gpu} · stack {stack}"
    fields = [
        Field("Id", "definition_id"),
        Field("Definition", "definition", is_numeric=False, may_be_cut=True),
        Field("Rank", lambda row: f"{row['rank'] or '–'}/{row['entrants']}"),
        Field("Latency", "latency_ms", spell_latency, drop_order=1),
        Field("To next", "gap_to_next", spell_gap),
        Field("Needs", "estimated_latency_to_next_ms", lambda ms: "~" + spell_latency(ms)),
        Field("To first", "gap_to_first", spell_gap),
        Field("Needs", "estimated_latency_to_first_ms", lambda ms: "~" + spell_latency(ms)),
        Field("Gain", _gain, "+{:.6f}".format),  # Six decimals, since a gap of 0.004 over 94 definitions is 0.00004.
    ]
    footnotes = [
        f"Ranked on {sum(row['rank'] is not None for row in rows)} of {counted(len(rows), 'definition')}.",
        "To next, To first: the score to make up. Needs: an estimate of the latency that it would take.",
        "Gain: what first place would add to the score in the definition's collection, else in all.",
        "" if all(row["entrants"] for row in rows) else "Where nobody is ranked, the target is the scoring baseline.",
        elsewhere_footnote(headroom.ranked_on, headroom.gpu_stack),
    ]
    print_fields(title, fields, rows, footnotes)


def estimate_footnote(rows: Sequence[Row]) -> str:
    is_needed = any(row["score_method"] == "estimate" for row in rows)
    return "~ An estimate: per-case timings are not public." if is_needed else ""


def elsewhere_footnote(ranked_on: Sequence[GpuStack], shown: GpuStack) -> str:
    others = [other for other in ranked_on if other != shown]
    flags = [("" if gpu == shown.gpu else f"--gpu {gpu} ") + f"--stack {stack}" for gpu, stack in others]
    return f"Ranked separately: {', '.join(flags)}." if flags else ""


def _has_null(rows: Sequence[Row], column: str) -> bool:
    return any(row[column] is None for row in rows)


def _marked_latency(row: Row) -> str | None:
    mark = "! " if row["is_below_bound"] else ""
    return None if row["latency_ms"] is None else mark + spell_latency(row["latency_ms"])


def _gain(row: Row) -> object:
    return row["collection_gain_to_first" if row["collection"] else "overall_gain_to_first"]
