"""Two results side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from pipeline.answers import display, lookup, references
from pipeline.answers.display import Field
from pipeline.answers.phrases import (
    ESTIMATE_LEGEND,
    spell_cases_faster,
    spell_group,
    spell_ineligible,
    spell_rank,
    spell_recomputed,
)
from pipeline.answers.query import Row, Rows, fetch
from pipeline.render.formats import Format
from pipeline.render.spelling import spell_day, spell_gap, spell_latency, spell_score, spell_speedup
from schemas.errors import UsageError

_GROUP = {"definition": "definition", "gpu": "GPU", "stack_version": "stack"}
_KEY = ("submission_id", *_GROUP, "user_id", "username")  # Identifies a row of `placings`, with or without an id.
_HAS_KEY = " and ".join(f"{column} is not distinct from ?" for column in _KEY)
_IN_GROUP = "definition = ? and gpu = ? and stack_version = ?"
_SHOWN = "* exclude (first_username, first_submission_id, first_sol_score, first_latency_ms)"
_LINES = (
    Field("User", "username"),
    Field("Submission", "submission"),
    Field("Definition", "definition"),
    Field("GPU", "gpu"),
    Field("Stack", "stack_version"),
    Field("Rank", "place"),
    Field("Score", "published_sol_score", spell_score),
    Field("Recomputed", "recomputed"),
    Field("Latency", "latency_ms", spell_latency),
    Field("Speedup", "recomputed_speedup", spell_speedup),
    Field("Cases faster", "faster"),
    Field("Submitted", "submitted_at", spell_day),
)


@dataclass(frozen=True)
class Scope:
    """Where to look for a result that is named by its user."""

    kernel: str | None
    gpu: str | None
    stack: str | None


def print_comparison(connection: DuckDBPyConnection, one: str, other: str | None, scope: Scope, format: Format) -> None:
    a = _find(connection, one, scope, None)
    b = _rival_of(connection, a) if other is None else _find(connection, other, scope, a)
    rows = fetch(
        connection,
        f"""with pair as (
            select 'A' as side, {_SHOWN} from placings where {_HAS_KEY}
            union all select 'B', {_SHOWN} from placings where {_HAS_KEY}
        )
        select one.*, unnest(comparison(one, other))
        from pair as one inner join pair as other on one.side <> other.side order by one.side""",
        *(result[column] for result in (a, b) for column in _KEY),
    )
    verdict = " ".join(_verdict(*rows))
    if format is not Format.TABLE:
        display.print_records(Rows([*rows.columns, "verdict"], [row | {"verdict": verdict} for row in rows]), format)
        return

    sides = [row | _cells(row) for row in rows]
    is_one_group = not rows[0]["differs_in"]
    lines = [
        {"label": line.heading, "A": line.cell(sides[0]), "B": line.cell(sides[1])}
        for line in _LINES
        if not (is_one_group and line.column in _GROUP)
    ]
    fields = [Field(heading, column, is_numeric=False) for heading, column in (("", "label"), ("A", "A"), ("B", "B"))]
    title = spell_group(a) if is_one_group else "Results of two groups"
    footnotes = [verdict, ESTIMATE_LEGEND * any(row["score_method"] == "estimate" for row in rows)]
    display.print_fields(title, fields, [line for line in lines if line["A"] or line["B"]], footnotes)


def _find(connection: DuckDBPyConnection, text: str, scope: Scope, beside: Row | None) -> Row:
    """The key of a result. A user's name alone means their entry on --kernel, or in the group of `beside`."""
    kernel = scope.kernel or (beside and beside["definition"])
    readings = [(text, kernel)] if kernel else []
    if "@" in text:
        who, _, where = text.rpartition("@")
        # Names may contain an @, so the whole is a name if anybody has had it.
        is_name = any(text in user.names for user in lookup.all_users(connection))
        readings = readings if is_name else [(who, where), *readings]

    failures = []
    if references.looks_like_reference(text) and (text.isdecimal() or len(text) >= 8 or not readings):
        try:
            submission_id = references.find_submission(connection, text)
            return fetch(
                connection, f"select {', '.join(_KEY)} from submissions where submission_id = ?", submission_id
            )[0]
        except UsageError as error:
            failures.append(error)
    for who, where in readings if scope.kernel or not failures else ():
        try:
            return _entry(connection, who, where, scope, beside)
        except UsageError as error:
            failures.append(error)
    raise next(
        iter(failures), UsageError(f"{text!r} is no id or digest; for a user, write USER@KERNEL or add --kernel")
    )


def _entry(connection: DuckDBPyConnection, who: str, kernel: str, scope: Scope, beside: Row | None) -> Row:
    definition, user = lookup.find_kernel(connection, kernel), lookup.find_user(connection, who)
    entries = "leaderboard where definition = ? and user_id is not distinct from ? and username = ?"
    own = (definition, user.user_id, user.username)
    filled = lookup.setups_in(connection, entries, *own)
    if beside is not None and scope.gpu is None and scope.stack is None:
        filled = [setup for setup in filled if setup == (beside["gpu"], beside["stack_version"])] or filled
    gpu, stack = lookup.choose_setup(connection, filled, scope.gpu, scope.stack)
    rows = fetch(
        connection, f"select {', '.join(_KEY)} from {entries} and gpu = ? and stack_version = ?", *own, gpu, stack
    )
    if not rows:
        raise UsageError(f"{user} has no ranked result on {definition}" + f" ({gpu}, stack {stack})" * bool(filled))
    return rows[0]


def _rival_of(connection: DuckDBPyConnection, result: Row) -> Row:
    """First place; for first place itself the runner-up; and the result itself if nobody else is ranked."""
    query = f"select {', '.join(_KEY)} from leaderboard where {_IN_GROUP} order by rank limit 2"
    leaders = fetch(connection, query, *(result[column] for column in _GROUP))
    return next((leader for leader in leaders if leader != result), result)


def _cells(row: Row) -> Row:
    return {
        "submission": row["submission_id"] or "known only from a board",
        "place": spell_rank(row),
        "recomputed": spell_recomputed(row),
        "faster": spell_cases_faster(row),
    }


def _verdict(a: Row, b: Row) -> Iterator[str]:
    if a["differs_in"]:
        differences = [f"{_GROUP[column]} ({a[column]}, {b[column]})" for column in a["differs_in"]]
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
