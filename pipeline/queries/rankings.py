"""Queries for boards, standings and headroom.

A board ranks users on one kernel. Standings rank them over a collection of kernels, and the collection `all` has every
kernel. Headroom is the score that a user could still gain on each kernel.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from math import inf
from typing import Any, NamedTuple

from pipeline.queries import lookup
from pipeline.queries.completeness import Completeness
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.lookup import GpuStack
from pipeline.text.name_matching import User, gpu_and_stack

_GREATEST_FIRST = "if($4 = 'all', overall_gain_to_first, collection_gain_to_first) desc"
# First come the kernels where the user needs the smallest speedup to gain a place. Kernels where the user has no result
# follow, by the lowest score to beat. Kernels where the user already leads come last.
_EASIEST_FIRST = """
    latency_ms / estimated_latency_to_next_ms nulls last, rank is not null and gap_to_next is null,
    gap_to_next nulls first
"""
_HEADROOM = """
    select * from headroom($1::json, in_collection := $4::varchar)
    where gpu = $2 and stack_version = $3
    order by is_complete desc, {}, definition
"""
_HEADROOM_OF_EACH = """
    with users as (select unnest($1::bigint[]) as user_id, unnest($2::varchar[]) as username),
    members as materialized (select *, row_number() over () as team from users)
    select * from team_headroom('members') order by is_complete desc, overall_gain_to_first desc, definition
"""


class HeadroomOrder(StrEnum):
    GAIN = "gain"
    EASIEST = "easiest"


class Board(NamedTuple):
    rows: Rows
    definition: str
    as_of: datetime | None
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]


class Standings(NamedTuple):
    rows: Rows
    collection: str
    as_of: datetime | None
    definition_counts: dict[str, int | None]  # By collection, for every collection that has standings.
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]
    published: list[Row] | None  # The rows in NVIDIA's order, which the table shows if our standings are incomplete.


class Headroom(NamedTuple):
    rows: Rows
    team: list[User]  # Empty for someone with no results.
    collection: str
    order: HeadroomOrder
    ranked_count: int  # This count and the next include the rows that `limit` or `only_attempted` left out.
    definition_count: int
    gpu_stack: GpuStack
    ranked_on: list[GpuStack]


def board_rows(warehouse: Warehouse, view: str = "leaderboard", **equal: Any) -> Rows:
    return warehouse.select(view, order_by="definition, rank", **equal)


def standings_rows(warehouse: Warehouse, view: str = "standings", **equal: Any) -> Rows:
    return warehouse.select(view, order_by="rank, published_rank, user_id, username", **equal)


def published_order(standings: Sequence[Row]) -> list[Row] | None:
    """Sorts by NVIDIA's rank, for standings in which missing results make ours misleading. None if no row has it."""
    if not any(row["published_rank"] for row in standings):
        return None
    return sorted(standings, key=lambda row: row["published_rank"] or inf)


def board(
    warehouse: Warehouse,
    kernel: str,
    gpu: str | None = None,
    stack: str | None = None,
    as_of: datetime | None = None,
    limit: int = 0,
) -> Board:
    definition = lookup.find_kernel(warehouse, kernel)
    view = "leaderboard" if as_of is None else f"leaderboard_as_of(timestamp '{as_of}')"
    ranked_on = lookup.gpu_stacks(warehouse, view, definition=definition)
    chosen = lookup.choose_gpu_stack(warehouse, ranked_on, *gpu_and_stack(kernel, gpu, stack))
    rows = board_rows(warehouse, view, definition=definition, **chosen._asdict())
    rows[:] = rows[: limit or None]
    rows.warning = Completeness(warehouse).of_boards([(definition, *chosen)], as_of)
    return Board(rows, definition, as_of, chosen, ranked_on)


def standings(
    warehouse: Warehouse, collection: str | None, gpu: str | None, stack: str | None, as_of: datetime | None, limit: int
) -> Standings:
    """`collection` defaults to `all`, or to the first collection by name if no standings of `all` were loaded."""
    sizes = warehouse.rows("select distinct collection, definition_count from standings")
    if not (counts := {row["collection"]: row["definition_count"] for row in sizes}):
        raise lookup.EmptyWarehouseError("ranked results")
    if collection is None:
        collection = "all" if "all" in counts else min(counts)
    elif collection not in counts:
        collection = lookup.find_collection(warehouse, collection)
    view = "standings" if as_of is None else f"standings_as_of(timestamp '{as_of}')"
    ranked_on = lookup.gpu_stacks(warehouse, view, collection=collection)
    chosen = lookup.choose_gpu_stack(warehouse, ranked_on, gpu, stack)
    rows = standings_rows(warehouse, view, collection=collection, **chosen._asdict())
    rows.warning = Completeness(warehouse).of_collection(collection, [chosen], as_of)
    published = published_order(rows) if rows.warning else None
    rows[:] = rows[: limit or None]
    return Standings(rows, collection, as_of, counts, chosen, ranked_on, published and published[: limit or None])


def headroom(
    warehouse: Warehouse,
    accounts: Sequence[str],
    collection: str | None,
    gpu: str | None,
    stack: str | None,
    *,
    order: HeadroomOrder,
    only_attempted: bool,
    limit: int,
) -> Headroom:
    team = lookup.find_users(warehouse, accounts)
    if not (anybody_ranked_on := lookup.gpu_stacks(warehouse, "leaderboard")):
        raise lookup.EmptyWarehouseError("ranked results")
    chosen = lookup.choose_gpu_stack(warehouse, anybody_ranked_on, gpu, stack)
    collection = "all" if collection is None else lookup.find_collection(warehouse, collection)
    who = lookup.accounts_of(team)
    query = _HEADROOM.format(_EASIEST_FIRST if order is HeadroomOrder.EASIEST else _GREATEST_FIRST)
    every = warehouse.rows(query, json.dumps(who[0] if len(who) == 1 else who), *chosen, collection)
    # A user without an id is passed to the macro by name, which also matches other users of that name. Drop their rows.
    every[:] = [row for row in every if len(team) != 1 or row["user_id"] == team[0].user_id]
    ranked = [row for row in every if row["rank"]]
    warning = Completeness(warehouse).of_collection(collection, [chosen])
    rows = Rows(every.columns, (ranked if only_attempted else every)[: limit or None], warning)
    ranked_on = {
        on: None
        for user in team
        for on in lookup.gpu_stacks(warehouse, "leaderboard", user_id=user.user_id, username=user.username)
    }
    return Headroom(rows, team, collection, order, len(ranked), len(every), chosen, list(ranked_on))


def headroom_of_each(warehouse: Warehouse, users: Sequence[Row]) -> Rows:
    """The headroom of each user separately, in the collection `all`, on every GPU and evaluation software version."""
    return warehouse.rows(_HEADROOM_OF_EACH, [user["user_id"] for user in users], [user["username"] for user in users])
