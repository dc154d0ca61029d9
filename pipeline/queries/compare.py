"""Two results side by side, with a verdict."""

from collections.abc import Iterator

from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.references import ENTRY_COLUMNS, submission_of
from pipeline.queries.results import Scope, find_result
from pipeline.spelling import spell_gap, spell_ineligible, spell_speedup

GROUP = {"definition": "definition", "gpu": "GPU", "stack_version": "stack"}  # Each column, and the word for it.
_KEY = ENTRY_COLUMNS.split(", ")
_PLACING = f"""* exclude (first_username, first_submission_id, first_sol_score, first_latency_ms)
    from placings where {" and ".join(f"{column} is not distinct from ?" for column in _KEY)}"""
_LAST_COLUMNS = ("verdict", "is_complete", "board_submission_id")
_PAIR = f"""
    with pair as (select 'A' as side, {_PLACING} union all select 'B', {_PLACING})
    select one.*, unnest(comparison(one, other))
    from pair as one inner join pair as other on one.side <> other.side order by one.side
"""


def compare(warehouse: Warehouse, one: str, other: str | None, scope: Scope) -> Rows:
    """A alone, if no rival is named and none is on record of an incomplete board."""
    a = _find(warehouse, one, scope, None)
    b = _rival_of(warehouse, a) if other is None else _find(warehouse, other, scope, a)
    rows = warehouse.rows(_PAIR, *a.values(), *b.values())
    verdict = " ".join(_verdict(*rows))
    if other is None and not rows[0]["is_complete"]:
        if a == b:
            verdict = "No other result of this group is on record, so there is nothing to compare it with."
            rows[:] = [rows[0] | dict.fromkeys(["sol_score_lead", "times_faster", "is_ahead"])]
        else:
            verdict = f"B is the best other result on record. {verdict}"
    columns = [*(name for name in rows.columns if name not in _LAST_COLUMNS), *_LAST_COLUMNS]
    doubt = Completeness(warehouse).of_boards(group_of(row) for row in rows if row["definition"])
    return Rows(columns, (row | {"verdict": verdict} for row in rows), doubt)


def _find(warehouse: Warehouse, text: str, scope: Scope, beside: Row | None) -> Row:
    found = find_result(warehouse, text, scope, beside)
    return found.entry or warehouse.select("submissions", ENTRY_COLUMNS, submission_id=submission_of(found))[0]


def _rival_of(warehouse: Warehouse, result: Row) -> Row:
    """First place; for first place itself the runner-up; and the result itself if nobody else is ranked."""
    query = f"select {ENTRY_COLUMNS} from leaderboard where definition = ? and gpu = ? and stack_version = ?"
    leaders = warehouse.rows(f"{query} order by rank limit 2", *(result[column] for column in GROUP))
    return next((leader for leader in leaders if leader != result), result)


def _verdict(a: Row, b: Row) -> Iterator[str]:
    if a["differs_in"]:
        differences = [f"{GROUP[column]} ({a[column]}, {b[column]})" for column in a["differs_in"]]
        yield f"Not comparable: they differ in {' and '.join(differences)}."
        return
    if all(a[column] == b[column] for column in _KEY):
        yield "A and B are the same result." if (a["entrants"] or 0) > 1 else "No other result is ranked in this group."
        return
    if a["sol_score_lead"] == 0:
        yield "The scores are equal."
    for row in (a, b):
        if (row["sol_score_lead"] or 0) > 0:
            yield f"{row['side']} scores {spell_gap(row['sol_score_lead'])} more."
        if row["is_ahead"] and row["sol_score_lead"] == 0:
            yield f"{row['side']} is ahead, as the newer result."
        if (ratio := row["times_faster"] or 0) > 1:
            margin = f"{ratio - 1:.2%} faster" if ratio < 1.1 else f"{spell_speedup(ratio)} as fast"
            yield f"{row['side']} is {margin}{', but the score decides the rank' * (row['is_ahead'] is False)}."
        if row["is_correct"] is False and row["latency_ms"]:
            yield f"{row['side']} failed cases, which its latency and speedup leave out."
        if row["ineligible_reason"]:
            yield f"{row['side']} is not ranked: {spell_ineligible(row['ineligible_reason'])}."
