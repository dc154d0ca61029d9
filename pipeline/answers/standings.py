"""The standings of a collection."""

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup
from pipeline.answers.display import Field
from pipeline.answers.query import fetch
from pipeline.render.formats import Format
from pipeline.render.spelling import counted, spell_day, spell_score

_FIELDS = (
    Field("Rank", "rank"),
    Field("User", "username", is_numeric=False),
    Field("Score", "sol_score", spell_score),
    Field("Solved", "solved_count"),
    Field("Last result", "last_submitted_at", spell_day, drop_order=1),
    Field("Published rank", "published_rank"),
    Field("Published score", "published_sol_score", spell_score, drop_order=2),
)


def print_standings(
    connection: DuckDBPyConnection, collection: str | None, gpu: str | None, stack: str | None, format: Format
) -> None:
    """By default `all`, or the first collection whose board was loaded if there are no results to add up."""
    sizes = dict(connection.execute("select distinct collection, definition_count from standings").fetchall())
    if not sizes:
        raise lookup.EmptyWarehouseError("ranked results")
    if collection is None:
        collection = "all" if "all" in sizes else min(sizes)
    elif collection not in sizes:
        collection = lookup.find_collection(connection, collection)
    entries = "standings where collection = ?"
    filled = lookup.setups_in(connection, entries, collection)
    gpu, stack = lookup.choose_setup(connection, filled, gpu, stack)
    query = f"select * from {entries} and gpu = ? and stack_version = ? order by rank, published_rank, user_id"
    rows = fetch(connection, query, collection, gpu, stack)
    if format is not Format.TABLE:
        display.print_records(rows, format)
        return

    scope = f" ({counted(sizes[collection], 'definition')})" if sizes.get(collection) else ""
    others = ", ".join(sorted(sizes.keys() - {collection}))
    footnotes = [
        "" if rows else "No ranked results.",
        "A user without a rank is known only from the collection's board." * any(row["rank"] is None for row in rows),
        lookup.other_setups(filled, (gpu, stack)),
        f"Other collections: {others}." if others else "",
    ]
    display.print_fields(f"Standings of {collection}{scope} · {gpu} · stack {stack}", _FIELDS, rows, footnotes)
