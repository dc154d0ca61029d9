"""Prints the reference of views and macros, docs/views.md, from the comments in an empty warehouse."""

import re
import sys
from collections.abc import Iterator

import duckdb
from duckdb import DuckDBPyConnection

from warehouse.facts import create_facts
from warehouse.models import build_models
from warehouse.releases.settings import OFFLINE

REGENERATE = "python -m warehouse.views_doc > docs/views.md"

# Views about how the data was collected. All other views are about the leaderboard itself.
_OPERATOR_VIEWS = (
    "coverage",
    "disagreements",
    "documents",
    "drift",
    "ingest_runs",
    "left_out",
    "provenance",
    "quarantine",
)
# The macros that users may rely on. All other macros are internal, and may change with the models.
_PUBLIC_MACROS = (
    "leaderboard_as_of",
    "standings_as_of",
    "headroom",
    "rescore",
    "comparison",
    "trial_scores",
    "trial_cases",
    "trial_best_of",
    "matched_cases",
    "case_score",
    "latency_for_score",
    "latency_to_match",
    "speedup",
    "list_geomean",
    "stack_order",
)
_INTRODUCTION = f"""# Views and macros

These work in any DuckDB client, 1.4.2 or newer, with no extension: `duckdb -readonly data/warehouse.duckdb`. Times are
UTC. A group is a definition, a GPU and a stack version, and results are ranked only within one. The schemas `core` and
`facts` are internal. The [cookbook](cookbook.md) has examples.

This page is made from the comments in the warehouse. To change it, edit `warehouse/sql` and run
`{REGENERATE}`.
"""


def reference_page() -> str:
    with duckdb.connect(config=OFFLINE) as connection:
        create_facts(connection)
        build_models(connection)
        return "\n".join([_INTRODUCTION, *_views(connection), *_macros(connection)])


def _views(connection: DuckDBPyConnection) -> Iterator[str]:
    views = connection.execute("select view_name, comment from duckdb_views() where not internal order by 1").fetchall()
    parts = {
        "For analysts": {name: comment for name, comment in views if name not in _OPERATOR_VIEWS},
        "For the operator": {name: comment for name, comment in views if name in _OPERATOR_VIEWS},
    }
    for title, comments in parts.items():
        yield f"**{title}:** " + " · ".join(f"[{name}](#{name})" for name in comments) + "\n"
    yield "[Macros](#macros) come last.\n"
    for title, comments in parts.items():
        yield f"## {title}\n"
        for name, comment in comments.items():
            yield f"### {name}\n\n{comment}\n"
            yield from _columns(connection, name)


def _columns(connection: DuckDBPyConnection, view: str) -> Iterator[str]:
    columns = connection.execute(
        """select column_name, data_type, comment from duckdb_columns()
        where schema_name = 'main' and table_name = ? order by column_index""",
        [view],
    ).fetchall()
    yield "| Column | Type | Meaning |\n| --- | --- | --- |"
    yield from (f"| `{column}` | {data_type.lower()} | {_cell(text)} |" for column, data_type, text in columns)
    yield ""


def _macros(connection: DuckDBPyConnection) -> Iterator[str]:
    query = "select function_name, function_type, parameters, comment from duckdb_functions() where not internal"
    macros = {name: details for name, *details in connection.execute(query).fetchall()}
    yield "## Macros\n\n| Macro | Gives | Meaning |\n| --- | --- | --- |"
    for name in _PUBLIC_MACROS:
        kind, parameters, comment = macros[name]
        gives = "a table" if kind == "table_macro" else "a value"
        yield f"| `{name}({', '.join(parameters)})` | {gives} | {_cell(comment)} |"
    internal = ", ".join(f"`{name}`" for name in sorted(macros.keys() - set(_PUBLIC_MACROS)))
    yield f"\nThe other macros are internal, and may change with any release: {internal}.\n"


def _cell(text: str) -> str:
    return re.sub(r"[|*]", r"\\\g<0>", text)


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page().encode())
