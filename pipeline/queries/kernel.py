"""The query for `pipeline kernel`: a kernel's definition, signature, test cases and board."""

from typing import NamedTuple

from pipeline.queries import lookup, rankings
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.manifests import shared_spec


class Kernel(NamedTuple):
    rows: Rows  # The kernel's test cases.
    definition: Row
    operation: Row  # The kernel's inputs, outputs and axes (the named dimensions of their shapes).
    board: rankings.Board | None  # None while the warehouse has neither results nor boards.


def describe_kernel(warehouse: Warehouse, text: str, gpu: str | None, stack: str | None) -> Kernel:
    name = lookup.find_kernel(warehouse, text)
    if not (found := warehouse.select("definitions", definition=name)):
        raise lookup.EmptyWarehouseError(f"definition of {name}")
    try:
        board = rankings.board(warehouse, text, gpu, stack)
    except lookup.EmptyWarehouseError:
        board = None
    cases = warehouse.select("cases", order_by="case_index", definition=name)
    return Kernel(cases, found[0], shared_spec(warehouse, found[0]["operation_digest"]), board)
