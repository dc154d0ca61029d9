"""The query for `pipeline compare`: two results, A and B, side by side, with a verdict in words."""

from collections.abc import Iterator

from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.details import Batch, ResultKey, result_key
from pipeline.queries.references import ENTRY_COLUMNS, submission_of
from pipeline.queries.results import Scope, find_result
from pipeline.text.formatting import spell_gap, spell_ineligible, spell_speedup

# Results are ranked against each other, on one board, only if these columns match. The values name them in a sentence.
GROUP = {"definition": "definition", "gpu": "GPU", "stack_version": "stack"}
_KEY = ENTRY_COLUMNS.split(", ")
_PLACINGS = "select * exclude (first_username, first_submission_id, first_sol_score, first_latency_ms) from placings"
_IS_THE_RESULT = " and ".join(f"{column} is not distinct from ?" for column in _KEY)
_LAST_COLUMNS = ("verdict", "is_complete", "board_submission_id")
_NAMED_PAIR = f"""
    select a, b from ({_PLACINGS} where {_IS_THE_RESULT}) as a, ({_PLACINGS} where {_IS_THE_RESULT}) as b
"""
# Pairs each result A with a rival B, normally first place on A's board. If A is first, B is second place. If there is
# no such rival, B is A itself.
_WITH_RIVALS = f"""
    select a, if(b.rank is null, a, b) as b
    from ({_PLACINGS} where {{}}) as a
    left join ({_PLACINGS} where rank <= 2) as b
        on a.definition = b.definition and a.gpu = b.gpu and a.stack_version = b.stack_version
        and b.rank = if(a.rank = 1, 2, 1)
"""
_SIDES = """
    with pairs as materialized (select row_number() over () as pair, * from ({}))
    select side, unnest(one), unnest(comparison(one, other))
    from (select pair, 'A' as side, a as one, b as other from pairs union all select pair, 'B', b, a from pairs)
    order by pair, side
"""


def compare(warehouse: Warehouse, one: str, other: str | None, scope: Scope) -> Rows:
    """A row for each result. Without `other`, B is first place on A's board, or second place if A is first.

    If that board may lack results and we know of no rival on it, the answer has only A's row.
    """
    a = _find(warehouse, one, scope, None)
    if other is None:
        rows = with_first_place(warehouse, Batch.around(a))[result_key(a)]
    else:
        pair = warehouse.rows(_SIDES.format(_NAMED_PAIR), *a.values(), *_find(warehouse, other, scope, a).values())
        verdict = " ".join(_verdict(*pair))
        rows = [row | {"verdict": verdict} for row in pair]
    columns = [*(name for name in rows[0] if name not in _LAST_COLUMNS), *_LAST_COLUMNS]
    return Rows(columns, rows, Completeness(warehouse).of_boards(group_of(row) for row in rows if row["definition"]))


def with_first_place(warehouse: Warehouse, batch: Batch) -> dict[ResultKey, list[Row]]:
    rows = warehouse.rows(_SIDES.format(_WITH_RIVALS.format(batch.condition)), *batch)
    return {result_key(a): _against_rival(a, b) for a, b in zip(rows[::2], rows[1::2], strict=True)}


def _against_rival(a: Row, b: Row) -> list[Row]:
    if not a["is_complete"] and result_key(a) == result_key(b):
        verdict = "No other result of this group is on record, so there is nothing to compare it with."
        return [a | dict.fromkeys(["sol_score_lead", "times_faster", "is_ahead"]) | {"verdict": verdict}]
    verdict = ("" if a["is_complete"] else "B is the best other result on record. ") + " ".join(_verdict(a, b))
    a["verdict"] = b["verdict"] = verdict
    return [a, b]


def _find(warehouse: Warehouse, text: str, scope: Scope, beside: Row | None) -> Row:
    found = find_result(warehouse, text, scope, beside)
    return found.entry or warehouse.select("submissions", ENTRY_COLUMNS, submission_id=submission_of(found))[0]


def _verdict(a: Row, b: Row) -> Iterator[str]:
    if a["differs_in"]:
        differences = [f"{GROUP[column]} ({a[column]}, {b[column]})" for column in a["differs_in"]]
        yield f"Not comparable: they differ in {' and '.join(differences)}."
        return
    if result_key(a) == result_key(b):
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
