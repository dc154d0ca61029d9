"""Prints a kernel's board, a collection's standings, and headroom: where a user has most to gain."""

from collections.abc import Sequence
from datetime import datetime

from pipeline.queries.connection import Row, Rows
from pipeline.queries.lookup import GpuStack
from pipeline.queries.rankings import Board, Headroom, HeadroomOrder, Standings
from pipeline.render.columns import Field
from pipeline.render.terminal import print_fields
from pipeline.text import formatting
from pipeline.text.formatting import (
    counted,
    spell_day,
    spell_gain,
    spell_gap,
    spell_latency,
    spell_minute,
    spell_score,
    spell_speedup,
)

_BELOW_BOUND_FIELDS = (
    Field("Under bound", lambda row: row["below_bound_count"] or None, "! {}".format),
    Field("Without them", lambda row: row["sol_score_within_bound"] if row["below_bound_count"] else None, spell_score),
)


def print_board(board: Board) -> None:
    rows = board.rows
    title = formatting.spell_group({"definition": board.definition, **board.gpu_stack._asdict()})
    title += _as_of(board.as_of)
    fields = [
        Field("Rank", "rank"),
        Field("User", "username", is_numeric=False),
        Field("Score", "published_sol_score", spell_score),
        Field("Recomputed", formatting.spell_recomputed, drop_order=4),
        Field("Latency", marked_latency),
        Field("Speedup", "recomputed_speedup", spell_speedup, drop_order=3),
        Field("Faster", formatting.spell_cases_faster, drop_order=2),
        Field("Submitted", "submitted_at", spell_day, drop_order=1),
        Field("Id", "submission_id"),
    ]
    footnotes = [
        _empty_footnote(rows),
        estimate_footnote(rows),
        "! Under the speed-of-light bound." if any(row["is_below_bound"] for row in rows) else "",
        "A result without an id is known only from a board." if _has_null(rows, "submission_id") else "",
        elsewhere_footnote(board.ranked_on, board.gpu_stack),
    ]
    print_fields(title, fields, rows, footnotes)


def print_standings(standings: Standings) -> None:
    rows: list[Row] = standings.rows
    gpu, stack = standings.gpu_stack
    count = standings.definition_counts.get(standings.collection)
    size = f" ({counted(count, 'definition')})" if count else ""
    others = ", ".join(sorted(standings.definition_counts.keys() - {standings.collection}))
    fields = [
        Field("Rank", "rank"),
        Field("User", "username", is_numeric=False),
        Field("Score", "sol_score", spell_score),
        Field("Solved", "solved_count"),
        *_BELOW_BOUND_FIELDS,
        Field("Last result", "last_submitted_at", spell_day, drop_order=1),
        Field("Published rank", "published_rank"),
        Field("Published score", "published_sol_score", spell_score, drop_order=2),
    ]
    published = standings.published
    if published:
        rows = published
        fields = [
            Field("Published rank", "published_rank"),
            Field("User", "username", is_numeric=False),
            Field("Published score", "published_sol_score", spell_score),
            Field("Solved", "published_solved_count", drop_order=2),
            _BELOW_BOUND_FIELDS[0],
            Field("Results on record", "solved_count", drop_order=1),
        ]
    has_below_bound = any(row["below_bound_count"] for row in rows)
    lacking = "results on record" if published else "a rank"
    footnotes = [
        _empty_footnote(standings.rows),
        "! Results under the speed-of-light bound, which NVIDIA's ranks count." if has_below_bound else "",
        f"A user without {lacking} is known only from the collection's board." if _has_null(rows, "rank") else "",
        elsewhere_footnote(standings.ranked_on, standings.gpu_stack),
        f"Other collections: {others}." if others else "",
    ]
    title = f"Standings of {standings.collection}{size} · {gpu} · stack {stack}{_as_of(standings.as_of)}"
    print_fields(title, fields, rows, footnotes)


def print_headroom(headroom: Headroom) -> None:
    rows, (gpu, stack) = headroom.rows, headroom.gpu_stack
    who = " and ".join(map(str, headroom.team)) or "someone with no results"
    title = f"Headroom of {who} in {headroom.collection} · {gpu} · stack {stack}"
    is_team = len(headroom.team) > 1
    is_all = headroom.collection == "all"
    has_cuts = headroom.order is HeadroomOrder.EASIEST and any(_cut_to_next(row) is not None for row in rows)
    has_skips = any(row["below_bound_ahead"] for row in rows)
    has_empty_board = any(row["is_complete"] and not row["entrants"] for row in rows)
    fields = [
        Field("Id", "definition_id"),
        Field("Definition", "definition", is_numeric=False, may_be_cut=True),
        Field("User", lambda row: row["username"] if is_team and row["rank"] else None, is_numeric=False, drop_order=3),
        Field("Rank", _marked_place),
        Field("Latency", "latency_ms", spell_latency, drop_order=2),
        Field("To next", "gap_to_next", spell_gap),
        Field("Needs", "estimated_latency_to_next_ms", lambda ms: "~" + spell_latency(ms)),
        Field("Cut", lambda row: _cut_to_next(row) if has_cuts else None, "~{:.1%}".format),
        Field("To first", "gap_to_first", spell_gap),
        Field("Needs", "estimated_latency_to_first_ms", lambda ms: "~" + spell_latency(ms)),
        Field("Gain", "overall_gain_to_first" if is_all else "collection_gain_to_first", spell_gain),
        Field("Own gain", lambda row: row["collection_gain_to_first"] if is_all else None, spell_gain, drop_order=1),
    ]
    footnotes = [
        f"Ranked on {headroom.ranked_count} of {counted(headroom.definition_count, 'definition')}.",
        "To next, To first: the score to make up. Needs: an estimate of the latency that it would take.",
        "Cut: the share of the latency that must go to gain a place." if has_cuts else "",
        f"Gain: what first place would add to the score in {headroom.collection}.",
        "Own gain: the same in the definition's own collection." if is_all else "",
        "! A result ahead is under the speed-of-light bound, so the gaps are to the others." if has_skips else "",
        "Where nobody is ranked, the target is the scoring baseline." if has_empty_board else "",
        "" if all(row["is_complete"] for row in rows) else "? Only the results on record count, so these come last.",
        elsewhere_footnote(headroom.ranked_on, headroom.gpu_stack),
    ]
    print_fields(title, fields, rows, footnotes)


def _cut_to_next(row: Row) -> float | None:
    own, needed = row["latency_ms"], row["estimated_latency_to_next_ms"]
    return 1 - needed / own if own and needed else None


def _marked_place(row: Row) -> str:
    marks = ("" if row["is_complete"] else "?") + ("!" if row["below_bound_ahead"] else "")
    return f"{row['rank'] or '–'}/{row['entrants']}{marks}"


def estimate_footnote(rows: Sequence[Row]) -> str:
    is_needed = any(row["score_method"] == "estimate" for row in rows)
    return "~ An estimate: per-case timings are not public." if is_needed else ""


def elsewhere_footnote(ranked_on: Sequence[GpuStack], shown: GpuStack) -> str:
    others = [other for other in ranked_on if other != shown]
    flags = [("" if gpu == shown.gpu else f"--gpu {gpu} ") + f"--stack {stack}" for gpu, stack in others]
    return f"Ranked separately: {', '.join(flags)}." if flags else ""


def _as_of(moment: datetime | None) -> str:
    return "" if moment is None else f" · as of {spell_minute(moment)} UTC"


def _empty_footnote(rows: Rows) -> str:
    return "" if rows else f"No ranked results{' are on record' if rows.warning else ''}."


def _has_null(rows: Sequence[Row], column: str) -> bool:
    return any(row[column] is None for row in rows)


def marked_latency(row: Row) -> str | None:
    mark = "! " if row["is_below_bound"] else ""
    return None if row["latency_ms"] is None else mark + spell_latency(row["latency_ms"])
