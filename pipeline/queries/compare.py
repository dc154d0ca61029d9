"""Two results side by side, with a verdict."""

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.queries import lookup, references
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.spelling import spell_gap, spell_ineligible, spell_speedup
from schemas.errors import UsageError

GROUP = {"definition": "definition", "gpu": "GPU", "stack_version": "stack"}  # Each column, and the word for it.
_KEY = ("submission_id", *GROUP, "user_id", "username")  # Identifies a row of `placings`, with or without an id.
_KEY_COLUMNS = ", ".join(_KEY)
_PLACING = f"""* exclude (first_username, first_submission_id, first_sol_score, first_latency_ms)
    from placings where {" and ".join(f"{column} is not distinct from ?" for column in _KEY)}"""
_PAIR = f"""
    with pair as (select 'A' as side, {_PLACING} union all select 'B', {_PLACING})
    select one.*, unnest(comparison(one, other))
    from pair as one inner join pair as other on one.side <> other.side order by one.side
"""


class Scope(NamedTuple):
    """Where to look for a result that is named by its user."""

    kernel: str | None
    gpu: str | None
    stack: str | None


def compare(warehouse: Warehouse, one: str, other: str | None, scope: Scope) -> Rows:
    a = _find(warehouse, one, scope, None)
    b = _rival_of(warehouse, a) if other is None else _find(warehouse, other, scope, a)
    rows = warehouse.rows(_PAIR, *a.values(), *b.values())
    verdict = " ".join(_verdict(*rows))
    return Rows([*rows.columns, "verdict"], (row | {"verdict": verdict} for row in rows))


def _find(warehouse: Warehouse, text: str, scope: Scope, beside: Row | None) -> Row:
    """The key of a result. A user's name alone means their entry on --kernel, or in the group of `beside`."""
    kernel = scope.kernel or (beside and beside["definition"])
    users_and_kernels = [(text, kernel)] if kernel else []
    # Names may contain an @, so the whole text is a name if anybody has had it.
    if "@" in text and not any(text in user.names for user in lookup.all_users(warehouse)):
        who, _, where = text.rpartition("@")
        users_and_kernels.insert(0, (who, where))

    failures = []
    if references.looks_like_reference(text) and (text.isdecimal() or len(text) >= 8 or not users_and_kernels):
        try:
            submission_id = references.find_submission(warehouse, text)
            return warehouse.select("submissions", _KEY_COLUMNS, submission_id=submission_id)[0]
        except UsageError as error:
            if not scope.kernel:
                raise
            failures.append(error)
    for who, where in users_and_kernels:
        try:
            return _entry(warehouse, who, where, scope, beside)
        except UsageError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    raise UsageError(f"{text!r} is no id or digest; for a user, write USER@KERNEL or add --kernel")


def _entry(warehouse: Warehouse, who: str, kernel: str, scope: Scope, beside: Row | None) -> Row:
    definition, user = lookup.find_kernel(warehouse, kernel), lookup.find_user(warehouse, who)
    own: Row = {"definition": definition, "user_id": user.user_id, "username": user.username}
    ranked_on = lookup.gpu_stacks(warehouse, "leaderboard", **own)
    if beside is not None and scope.gpu is None and scope.stack is None:
        same = lookup.GpuStack(beside["gpu"], beside["stack_version"])
        ranked_on = [same] if same in ranked_on else ranked_on
    gpu, stack = lookup.choose_gpu_stack(warehouse, ranked_on, scope.gpu, scope.stack)
    if not (rows := warehouse.select("leaderboard", _KEY_COLUMNS, gpu=gpu, stack_version=stack, **own)):
        where = f" ({gpu}, stack {stack})" if ranked_on else ""
        raise UsageError(f"{user} has no ranked result on {definition}{where}")
    return rows[0]


def _rival_of(warehouse: Warehouse, result: Row) -> Row:
    """First place; for first place itself the runner-up; and the result itself if nobody else is ranked."""
    query = f"select {_KEY_COLUMNS} from leaderboard where definition = ? and gpu = ? and stack_version = ?"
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
