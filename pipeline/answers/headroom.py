"""Where a user's points are cheapest."""

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.display import Field
from pipeline.answers.query import Row, fetch
from pipeline.render.formats import Format
from pipeline.render.spelling import counted, spell_gap, spell_latency

_LEGEND = (
    "To next, To first: the score to make up. Needs: an estimate of the latency that it would take.",
    "Gain: what first place would add to the score in the definition's collection, else in all.",
)


def _estimated_latency(ms: float) -> str:
    return "~" + spell_latency(ms)


_FIELDS = (
    Field("Id", "definition_id"),
    Field("Definition", "definition", is_numeric=False, may_be_cut=True),
    Field("Rank", "place"),
    Field("Latency", "latency_ms", spell_latency, drop_order=1),
    Field("To next", "gap_to_next", spell_gap),
    Field("Needs", "estimated_latency_to_next_ms", _estimated_latency),
    Field("To first", "gap_to_first", spell_gap),
    Field("Needs", "estimated_latency_to_first_ms", _estimated_latency),
    Field("Gain", "gain", lambda gain: f"+{gain:.6f}"),  # A gap of 0.004 over 94 definitions is 0.00004.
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
        f"Ranked on {sum(row['rank'] is not None for row in rows)} of {counted(len(rows), 'definition')}.",
        *_LEGEND,
        "Where nobody is ranked, the target is the scoring baseline." * any(not row["entrants"] for row in rows),
        lookup.other_setups(own_setups, (gpu, stack)),
    ]
    title = f"Headroom of {user} in {collection} · {gpu} · stack {stack}"
    display.print_fields(title, _FIELDS, [row | _cells(row) for row in rows], footnotes)


def _cells(row: Row) -> Row:
    return {
        "place": f"{row['rank'] or '–'}/{row['entrants']}",
        "gain": row["collection_gain_to_first" if row["collection"] else "overall_gain_to_first"],
    }
