"""Prints a kernel's description, its signature, the results to beat and its test cases."""

import json
from collections.abc import Iterator

from pipeline.queries.connection import Row
from pipeline.queries.kernel import Kernel
from pipeline.queries.rankings import Board
from pipeline.render.columns import Field
from pipeline.render.rankings import elsewhere_footnote, marked_latency
from pipeline.render.terminal import print_fields, print_heading, print_prose
from pipeline.text.formatting import counted, spell_axes, spell_latency, spell_score, spell_shapes

_ARGUMENT_FIELDS = (
    Field("Name", "name", is_numeric=False),
    Field("Type", lambda row: (row.get("tensor") or row["scalar"])["dtype"], is_numeric=False),
    Field("Shape", lambda row: _shape(row), is_numeric=False),
)
_PLACE_FIELDS = (
    Field("Rank", "rank"),
    Field("User", "username", is_numeric=False),
    Field("Score", "published_sol_score", spell_score),
    Field("Latency", marked_latency),
)
_CASE_FIELDS = (
    Field("Case", "case_index"),
    Field("Axes", "shape", is_numeric=False),
    Field("Baseline", "baseline_ms", spell_latency),
    Field("Bound", "sol_ms", spell_latency),
)


def print_kernel(kernel: Kernel) -> None:
    definition = kernel.definition
    kernel_id = definition["definition_id"] and f"id {definition['definition_id']}"
    retired = "retired" if definition["is_retired"] else None
    print_heading(" · ".join(filter(None, [definition["definition"], kernel_id, definition["collection"], retired])))
    for line in (definition["description"] or "").splitlines():
        print_prose(line)
    for side in ("inputs", "outputs"):
        print()
        print_fields(side.capitalize(), _ARGUMENT_FIELDS, kernel.operation.get(side, []))
    if kernel.board:
        print()
        _print_places(kernel.board)
    print()
    cases = [case | {"shape": shape} for case, shape in zip(kernel.rows, spell_shapes(kernel.rows), strict=True)]
    print_fields("Cases", _CASE_FIELDS, cases, _case_footnotes(kernel))


def _shape(argument: Row) -> str:
    return f"[{', '.join(map(str, argument['tensor']['shape']))}]" if "tensor" in argument else "scalar"


def _print_places(board: Board) -> None:
    """Prints first and tenth place, and the best result that does not beat the theoretical minimum latency."""
    rows, (gpu, stack) = board.rows, board.gpu_stack
    target = next((row for row in rows if not row["is_below_bound"]), None)
    places = [row for row in rows if row["rank"] in (1, 10) or row is target]
    open_place = "a place in the first ten" if rows else "first place"
    footnotes = [
        f"Any run that passes every case takes {open_place}." if len(rows) < 10 and not rows.warning else "",
        "! Under the speed-of-light bound, and so no target." if any(row["is_below_bound"] for row in places) else "",
        elsewhere_footnote(board.ranked_on, board.gpu_stack),
        rows.warning or "",
    ]
    entrants = counted(len(rows), "entrant") + (" on record" if rows.warning else "")
    print_fields(f"To beat · {gpu} · stack {stack} · {entrants}", _PLACE_FIELDS, places, footnotes)


def _case_footnotes(kernel: Kernel) -> Iterator[str]:
    shapes = [json.loads(case["axes"]) for case in kernel.rows]
    first = shapes[0] if shapes else {}
    fixed = {name: size for name, size in first.items() if all(axes.get(name) == size for axes in shapes)}
    if fixed and any(axes != fixed for axes in shapes):
        yield f"In every case: {spell_axes(fixed)}."
    if kernel.definition["baseline_geomean_ms"] is None:
        yield "No baselines or bounds are on record; `pipeline ingest` reads them."
    elif kernel.definition["is_dummy_bound"]:
        yield "NVIDIA marks these bounds as placeholders, so they give no score."
    else:
        yield "On the B200, a case scores 0.5 at its baseline and 1 at its bound."
