"""Where a user's points are cheapest."""

import shutil
import sys
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.display import Field
from pipeline.answers.query import Row, fetch
from pipeline.output.formats import Format
from pipeline.output.text import format_latency

_NARROWEST_NAME = 12
_LEGEND = (
    "To next, To first: the score to make up. Needs: an estimate of the latency that it would take.",
    "Gain: what first place would add to the score in the definition's collection, else in all.",
)


def _estimated_latency(ms: float) -> str:
    return "~" + format_latency(ms)


_FIELDS = (
    Field("Id", "definition_id"),
    Field("Definition", "name", is_numeric=False),
    Field("Rank", "place"),
    Field("Latency", "latency_ms", format_latency),
    Field("To next", "gap_to_next", display.spell_gap),
    Field("Needs", "estimated_latency_to_next_ms", _estimated_latency),
    Field("To first", "gap_to_first", display.spell_gap),
    Field("Needs", "estimated_latency_to_first_ms", _estimated_latency),
    Field("Gain", "gain", lambda gain: f"+{gain:.4f}"),
)


def print_headroom(
    connection: DuckDBPyConnection, who: str, collection: str | None, gpu: str | None, stack: str | None, format: Format
) -> None:
    user = lookup.find_user(connection, who)
    filled = lookup.setups_in(connection, "leaderboard")
    if not filled:
        raise lookup.EmptyWarehouseError("ranked results")
    gpu, stack = lookup.choose_setup(connection, filled, gpu, stack)
    collection = "all" if collection is None else lookup.find_collection(connection, collection)
    rows = fetch(
        connection,
        """select * from headroom($1)
        where user_id is not distinct from $2 and gpu = $3 and stack_version = $4 and $5 in (collection, 'all')
        order by coalesce(collection_gain_to_first, overall_gain_to_first) desc, definition""",
        *(user.username, user.user_id, gpu, stack, collection),
    )
    if format is not Format.TABLE:
        display.print_records(rows, format)
        return

    own_setups = lookup.setups_in(
        connection, "leaderboard where user_id is not distinct from ? and username = ?", user.user_id, user.username
    )
    footnotes = [
        f"Ranked on {sum(row['rank'] is not None for row in rows)} of {display.counted(len(rows), 'definition')}.",
        *_LEGEND,
        "Where nobody is ranked, the target is the scoring baseline." * any(not row["entrants"] for row in rows),
        lookup.other_setups(own_setups, (gpu, stack)),
    ]
    title = f"Headroom of {user} in {collection} · {gpu} · stack {stack}"
    display.print_fields(title, *_fitted([row | _cells(row) for row in rows]), footnotes)


def _cells(row: Row) -> Row:
    return {
        "name": row["definition"],
        "place": f"{row['rank'] or '–'}/{row['entrants']}",
        "gain": row["collection_gain_to_first" if row["collection"] else "overall_gain_to_first"],
    }


def _fitted(rows: list[Row]) -> tuple[Sequence[Field], list[Row]]:
    """On a terminal, wrapped names would double the length of the table; the id beside a cut one names the kernel."""
    without_latency = [field for field in _FIELDS if field.column != "latency_ms"]
    for fields in (_FIELDS, without_latency) if sys.stdout.isatty() else ():
        figures = [[field.heading, *map(field.cell, rows)] for field in fields if field.is_numeric]
        room = shutil.get_terminal_size().columns - sum(max(map(len, cells)) + len("  ") for cells in figures)
        if room >= _NARROWEST_NAME:
            return fields, [row | {"name": _cut(row["name"], room)} for row in rows]
    return _FIELDS, rows


def _cut(name: str, room: int) -> str:
    return name if len(name) <= room else name[: room - 1] + "…"
