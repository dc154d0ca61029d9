"""Prints two results side by side."""

from collections.abc import Sequence

from pipeline.queries.compare import GROUP
from pipeline.queries.connection import Row, Rows
from pipeline.render.columns import Field
from pipeline.render.rankings import estimate_footnote
from pipeline.render.terminal import print_fields
from pipeline.text import formatting

_LINES = (
    Field("User", "username"),
    Field("Submission", lambda row: row["submission_id"] or "known only from a board"),
    Field("Definition", "definition"),
    Field("GPU", "gpu"),
    Field("Stack", "stack_version"),
    Field("Rank", formatting.spell_rank),
    Field("Score", "published_sol_score", formatting.spell_score),
    Field("Recomputed", formatting.spell_recomputed),
    Field("Latency", "latency_ms", formatting.spell_latency),
    Field("Speedup", "recomputed_speedup", formatting.spell_speedup),
    Field("Cases faster", formatting.spell_cases_faster),
    Field("Submitted", "submitted_at", formatting.spell_day),
)


def comparison_lines(pair: Sequence[Row]) -> list[list[str]]:
    """The lines of the comparison, each as [label, cell of A, cell of B]. Lines without a value are left out."""
    is_one_group = not pair[0]["differs_in"]
    columns = [line.column_of(pair) for line in _LINES if not (is_one_group and line.value in GROUP)]
    return [[name, *cells] for name, cells, *_ in columns if any(cells)]


def print_comparison(pair: Rows) -> None:
    names = ["", *(row["side"] for row in pair)]
    lines = [dict(zip(names, line, strict=True)) for line in comparison_lines(pair)]
    fields = [Field(name, name, is_numeric=False) for name in names]
    title = "Results of two groups" if pair[0]["differs_in"] else formatting.spell_group(pair[0])
    print_fields(title, fields, lines, [pair[0]["verdict"], estimate_footnote(pair)])
