"""One group's board, now or at an earlier time."""

from datetime import datetime

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.display import Field
from pipeline.answers.phrases import ESTIMATE_LEGEND, spell_cases_faster, spell_group, spell_recomputed
from pipeline.answers.query import Row, fetch
from pipeline.render.formats import Format
from pipeline.render.spelling import spell_day, spell_latency, spell_minute, spell_score, spell_speedup

_FIELDS = (
    Field("Rank", "rank"),
    Field("User", "username", is_numeric=False),
    Field("Score", "published_sol_score", spell_score),
    Field("Recomputed", "recomputed", drop_order=4),
    Field("Latency", "latency"),
    Field("Speedup", "recomputed_speedup", spell_speedup, drop_order=3),
    Field("Faster", "faster", drop_order=2),
    Field("Submitted", "submitted_at", spell_day, drop_order=1),
    Field("Id", "submission_id"),
)


def print_board(
    connection: DuckDBPyConnection,
    kernel: str,
    *,
    gpu: str | None = None,
    stack: str | None = None,
    as_of: datetime | None = None,
    format: Format = Format.TABLE,
) -> None:
    """`kernel` is an id, a name or an unambiguous part of one."""
    definition = lookup.find_kernel(connection, kernel)
    view, moment = ("leaderboard", []) if as_of is None else ("leaderboard_as_of(?)", [as_of])
    entries = f"{view} where definition = ?"
    filled = lookup.setups_in(connection, entries, *moment, definition)
    gpu, stack = lookup.choose_setup(connection, filled, gpu, stack)
    query = f"select * from {entries} and gpu = ? and stack_version = ? order by rank"
    rows = fetch(connection, query, *moment, definition, gpu, stack)
    if format is not Format.TABLE:
        display.print_records(rows, format)
        return

    title = spell_group({"definition": definition, "gpu": gpu, "stack_version": stack})
    if as_of is not None:
        title += f" · as of {spell_minute(as_of)} UTC"
    footnotes = [*_legend(rows), lookup.other_setups(filled, (gpu, stack))]
    display.print_fields(title, _FIELDS, [row | _marked_cells(row) for row in rows], footnotes)


def _marked_cells(row: Row) -> Row:
    latency = row["latency_ms"]
    bound_mark = "! " if row["is_below_bound"] else ""
    return {
        "recomputed": spell_recomputed(row),
        "latency": None if latency is None else bound_mark + spell_latency(latency),
        "faster": spell_cases_faster(row),
    }


def _legend(rows: list[Row]) -> list[str]:
    applies = {
        "No ranked results.": not rows,
        ESTIMATE_LEGEND: any(row["score_method"] == "estimate" for row in rows),
        "! Under the speed-of-light bound.": any(row["is_below_bound"] for row in rows),
        "A result without an id is known only from a board.": any(row["submission_id"] is None for row in rows),
    }
    return [line for line in applies if applies[line]]
