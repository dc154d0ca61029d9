"""A kernel's board, a collection's standings, and where a user's points are cheapest."""

from datetime import datetime
from typing import Any, NamedTuple

from pipeline.naming import User
from pipeline.queries import lookup
from pipeline.queries.connection import Rows, Warehouse
from pipeline.queries.lookup import GpuStack

_HEADROOM = """
    select * from headroom($1)
    where user_id is not distinct from $2 and gpu = $3 and stack_version = $4 and $5 in (collection, 'all')
    order by coalesce(collection_gain_to_first, overall_gain_to_first) desc, definition
"""


class Board(NamedTuple):
    rows: Rows
    definition: str
    as_of: datetime | None
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]


class Standings(NamedTuple):
    rows: Rows
    collection: str
    definition_counts: dict[str, int | None]  # Of every collection that has standings.
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]


class Headroom(NamedTuple):
    rows: Rows
    user: User
    collection: str
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]


def board_rows(warehouse: Warehouse, view: str = "leaderboard", **equal: Any) -> Rows:
    return warehouse.select(view, order_by="definition, rank", **equal)


def standings_rows(warehouse: Warehouse, **equal: Any) -> Rows:
    return warehouse.select("standings", order_by="rank, published_rank, user_id, username", **equal)


def board(
    warehouse: Warehouse, kernel: str, gpu: str | None = None, stack: str | None = None, as_of: datetime | None = None
) -> Board:
    definition = lookup.find_kernel(warehouse, kernel)
    view = "leaderboard" if as_of is None else f"leaderboard_as_of(timestamp '{as_of}')"
    ranked_on = lookup.gpu_stacks(warehouse, view, definition=definition)
    chosen = lookup.choose_gpu_stack(warehouse, ranked_on, gpu, stack)
    rows = board_rows(warehouse, view, definition=definition, **chosen._asdict())
    return Board(rows, definition, as_of, chosen, ranked_on)


def standings(warehouse: Warehouse, collection: str | None, gpu: str | None, stack: str | None) -> Standings:
    """By default `all`, or the first collection whose board was loaded if there are no results to add up."""
    sizes = warehouse.rows("select distinct collection, definition_count from standings")
    if not (counts := {row["collection"]: row["definition_count"] for row in sizes}):
        raise lookup.EmptyWarehouseError("ranked results")
    if collection is None:
        collection = "all" if "all" in counts else min(counts)
    elif collection not in counts:
        collection = lookup.find_collection(warehouse, collection)
    ranked_on = lookup.gpu_stacks(warehouse, "standings", collection=collection)
    chosen = lookup.choose_gpu_stack(warehouse, ranked_on, gpu, stack)
    rows = standings_rows(warehouse, collection=collection, **chosen._asdict())
    return Standings(rows, collection, counts, chosen, ranked_on)


def headroom(warehouse: Warehouse, who: str, collection: str | None, gpu: str | None, stack: str | None) -> Headroom:
    user = lookup.find_user(warehouse, who)
    if not (anybody_ranked_on := lookup.gpu_stacks(warehouse, "leaderboard")):
        raise lookup.EmptyWarehouseError("ranked results")
    chosen = lookup.choose_gpu_stack(warehouse, anybody_ranked_on, gpu, stack)
    collection = "all" if collection is None else lookup.find_collection(warehouse, collection)
    rows = warehouse.rows(_HEADROOM, user.username, user.user_id, *chosen, collection)
    ranked_on = lookup.gpu_stacks(warehouse, "leaderboard", user_id=user.user_id, username=user.username)
    return Headroom(rows, user, collection, chosen, ranked_on)
