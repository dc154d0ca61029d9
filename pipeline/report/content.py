"""What the report shows, sorted into pages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import TypeVar

from pipeline.queries import rankings, site
from pipeline.queries.completeness import Completeness
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import GpuStack
from pipeline.report.names import Link, UserKey, collection_order, definition_link, user_key, user_links

Key = TypeVar("Key")

_group = itemgetter("definition", "gpu", "stack_version")


@dataclass
class Group:
    gpu_stack: GpuStack
    entries: list[Row]
    records: list[Row]
    bounds: Row | None
    last_at: datetime | None  # Of the newest result on this GPU and stack, on any definition.


@dataclass
class Definition:
    link: Link
    facts: Row
    cases: list[Row]
    groups: list[Group]
    doubt: str | None


@dataclass
class User:
    link: Link
    user_id: int | None
    username: str | None
    former_names: list[str]
    standings: dict[GpuStack, list[Row]]
    entries: dict[GpuStack, list[Row]]
    changes: list[Row]
    private: list[Row]


@dataclass
class Content:
    totals: Row
    gpu_stacks: list[GpuStack]  # The default first.
    standings: dict[GpuStack, dict[str, list[Row]]]
    changes: list[Row]
    definitions: dict[str, Definition]
    users: dict[UserKey, User]
    doubt: str | None


def read_content(warehouse: Warehouse) -> Content:
    last_results = {_gpu_stack(row): row["last_at"] for row in warehouse.rows(site.GPU_STACKS)}
    entries, changes = rankings.board_rows(warehouse), warehouse.rows(site.CHANGES)
    boards = _grouped(entries, _group)
    for board in boards.values():
        best = max(entry["published_sol_score"] for entry in board)
        for entry in board:
            entry["entrants"], entry["behind"] = len(board), best - entry["published_sol_score"]
            entry["is_rank_disputed"] = entry["published_rank"] not in (None, entry["rank"])
    standings = sorted(rankings.standings_rows(warehouse), key=lambda row: collection_order(row["collection"]))
    tables = {key: _grouped(rows, itemgetter("collection")) for key, rows in _grouped(standings, _gpu_stack).items()}
    entrants = Counter((_gpu_stack(row), row["collection"]) for row in standings if row["rank"])
    for row in standings:
        row["entrants"] = entrants[_gpu_stack(row), row["collection"]]
    completeness = Completeness(warehouse)
    return Content(
        totals=warehouse.rows(site.TOTALS)[0],
        gpu_stacks=list(last_results),
        standings={key: tables[key] for key in last_results if key in tables},
        changes=[change for change in changes if change["is_lead"]][: site.RECENT_CHANGES],
        definitions=_definitions(warehouse, last_results, boards, completeness),
        users=_users(warehouse, standings, entries, changes),
        doubt=completeness.of_everything(),
    )


def _definitions(
    warehouse: Warehouse,
    last_results: dict[GpuStack, datetime | None],
    boards: dict[tuple[str, ...], list[Row]],
    completeness: Completeness,
) -> dict[str, Definition]:
    records = _grouped(warehouse.rows(site.RECORDS), _group)
    cases = _grouped(warehouse.rows(site.CASES), itemgetter("definition"))
    bounds = {(row["definition"], row["gpu"]): row for row in warehouse.rows(site.BOUNDS)}
    definitions = {}
    for facts in warehouse.rows(site.DEFINITIONS):
        name = facts["definition"]
        groups = [
            Group(on, boards[name, *on], records[name, *on], bounds.get((name, on.gpu)), last_at)
            for on, last_at in last_results.items()
            if boards[name, *on] or records[name, *on]
        ]
        doubt = completeness.of_history((name, *on) for on in last_results)
        definitions[name] = Definition(definition_link(facts["definition_id"], name), facts, cases[name], groups, doubt)
    return definitions


def _users(warehouse: Warehouse, standings: list[Row], entries: list[Row], changes: list[Row]) -> dict[UserKey, User]:
    names = _grouped(warehouse.rows(site.FORMER_NAMES), _user)
    private = _grouped(warehouse.rows(site.PRIVATE_SUBMISSIONS), _user)
    own_standings, own_entries = _grouped(standings, _user), _grouped(entries, _user)
    own_changes = defaultdict(list)
    for change in changes:
        other = user_key(change["other_user_id"], change["other_username"])
        for key in {_user(change) if change["is_lead"] else other, other} - {""}:
            own_changes[key].append(change)
    return {
        key: User(
            link=link,
            username=link.name if isinstance(key, int) else key,
            user_id=key if isinstance(key, int) else None,
            former_names=list(dict.fromkeys(row["username"] for row in names[key] if row["username"] != link.name)),
            standings=_grouped(own_standings[key], _gpu_stack),
            entries=_grouped(own_entries[key], _gpu_stack),
            changes=own_changes[key][: site.RECENT_CHANGES_PER_USER],
            private=private[key],
        )
        for key, link in user_links((row["user_id"], row["username"]) for row in warehouse.rows(site.USERS)).items()
    }


def _grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _gpu_stack(row: Row) -> GpuStack:
    return GpuStack(row["gpu"], row["stack_version"])


def _user(row: Row) -> UserKey:
    return user_key(row["user_id"], row["username"])
