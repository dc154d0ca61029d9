"""Reads the data that the report shows, and groups it by page.

A definition is one kernel of the benchmark. A board ranks users on one definition, GPU and stack (version of the
evaluation software), and standings rank them over a collection. The speed-of-light bound is the latency that scores 1.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from pipeline.queries import rankings, site
from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import GpuStack
from pipeline.report.names import Link, UserKey, collection_order, definition_link, user_key, user_links

Key = TypeVar("Key")

RECENT_CHANGES = 20
# Changes of rank are so frequent that they would crowd out these kinds of change. So the overview page always shows the
# latest few changes of each of these kinds.
RARE_KINDS = ("disqualification", "withdrawal", "rename", "bound_moved")
RECENT_OF_A_RARE_KIND = 3

Changes = dict[GpuStack | None, list[Row]]  # The key is None if the warehouse has no GPU and stack yet.


@dataclass
class Group:
    entries: list[Row]
    records: list[Row]
    bounds: Row | None
    doubts: list[Row]
    last_at: datetime | None  # When the newest result on this GPU and stack was submitted, for any definition.


@dataclass
class Definition:
    link: Link
    facts: Row
    cases: list[Row]
    groups: dict[GpuStack, Group]
    incomplete: set[GpuStack]  # The GPUs and stacks on which today's board may lack results.
    labels: dict[str, list[Row]]  # By kind of label, such as "operation" or "precision".
    scale_changes: list[Row]  # The times when NVIDIA changed the bounds or the scores, the newest first.


@dataclass
class Standings:
    rows: list[Row]
    is_in_published_order: bool
    leaders_over_time: list[Row]

    @property
    def leader_within_bound(self) -> Row:
        """The user who would lead if results faster than the speed-of-light bound scored 0."""
        return max(self.rows, key=lambda row: row["sol_score_within_bound"] or 0)


@dataclass
class User:
    link: Link
    user_id: int | None
    former_names: list[str]
    standings: dict[GpuStack, list[Row]]
    over_time: dict[GpuStack, Row]
    entries: dict[GpuStack, list[Row]]
    changes: Changes
    private: list[Row]


@dataclass
class Content:
    totals: Row
    gpu_stacks: list[GpuStack]  # The default first.
    collections: list[str]
    standings: dict[tuple[str, GpuStack], Standings]
    progress: dict[GpuStack, list[Row]]
    changes: Changes
    change_kinds: list[str]
    definitions: dict[str, Definition]
    users: dict[UserKey, User]
    has_whole_history: bool

    @cached_property
    def incomplete(self) -> set[GpuStack]:
        """The GPUs and stacks on which any of today's boards may lack results."""
        return {on for definition in self.definitions.values() for on in definition.incomplete}

    def under_the_bound(self, standing: Row) -> list[Row]:
        """The user's entries (best results) that count in this row of the standings and are faster than the bound."""
        entries = self.users[user_of(standing)].entries.get(gpu_stack_of(standing), [])
        under = (entry for entry in entries if entry["is_below_bound"])
        return [entry for entry in under if self._counts_in(entry["definition"], standing["collection"])]

    def _counts_in(self, name: str, collection: str) -> bool:
        definition = self.definitions[name]
        collections = ["all", *(row["label"] for row in definition.labels["collection"])]
        return collection in collections and not definition.facts["is_retired"]


def read_content(warehouse: Warehouse) -> Content:
    completeness = Completeness(warehouse)
    last_results = {gpu_stack_of(row): row["last_at"] for row in warehouse.rows(site.GPU_STACKS)}
    standings = sorted(rankings.standings_rows(warehouse), key=lambda row: collection_order(row["collection"]))
    collections = list(dict.fromkeys(row["collection"] for row in standings))
    over_time = [row for name in collections for row in warehouse.rows(site.STANDINGS_OVER_TIME, name)]
    entries = rankings.board_rows(warehouse)
    changes = _latest_changes(warehouse, list(last_results))
    boards = grouped(entries, group_of)
    for board in boards.values():
        _mark_entrants_and_ties(board, "published_sol_score")
        for entry in board:
            entry["behind"] = round(board[0]["published_sol_score"] - entry["published_sol_score"], 6)
            entry["is_rank_disputed"] = entry["published_rank"] not in (None, entry["rank"])
    return Content(
        totals=warehouse.rows(site.TOTALS)[0],
        gpu_stacks=list(last_results),
        collections=collections,
        standings=_standings(standings, over_time),
        progress=grouped(warehouse.rows(site.PROGRESS), gpu_stack_of),
        changes=changes[None],
        change_kinds=warehouse.column(site.CHANGE_KINDS),
        definitions=_definitions(warehouse, last_results, boards, completeness),
        users=_users(warehouse, standings, over_time, entries, changes),
        has_whole_history=completeness.of_everything() is None,
    )


def _latest_changes(warehouse: Warehouse, gpu_stacks: list[GpuStack]) -> dict[UserKey | None, Changes]:
    """The latest changes for each user's page, and under the key None for the overview.

    Rows with the same change_number are one change, such as a result that passed three users. A page gets one row.
    """
    latest: dict[UserKey | None, Changes] = defaultdict(lambda: defaultdict(list))
    every_stack: list[GpuStack | None] = [*gpu_stacks] or [None]
    for _, group in groupby(warehouse.each(site.CHANGES), itemgetter("change_number")):
        rows = list(group)
        first = rows[0]
        # The page of a user who was passed shows the first row that names that user, and no count of others passed.
        shown: dict[UserKey | None, Row] = {other_user_of(row): row | {"also_passed": 0} for row in reversed(rows)}
        shown |= {user_of(first): first, None: first}
        for on in every_stack if first["stack_version"] is None else [gpu_stack_of(first)]:
            for reader, row in shown.items():
                kept = latest[reader][on]
                if len(kept) < RECENT_CHANGES or (reader is None and _is_kept_in_sight(row, kept)):
                    kept.append(row)
    return latest


def _is_kept_in_sight(change: Row, newer: list[Row]) -> bool:
    return change["kind"] in RARE_KINDS and sum(row["kind"] == change["kind"] for row in newer) < RECENT_OF_A_RARE_KIND


def _mark_entrants_and_ties(rows: list[Row], score: str) -> None:
    ranked = [row for row in rows if row["rank"]]
    scores = Counter(row[score] for row in ranked)
    for row in rows:
        row["entrants"], row["is_tied"] = len(ranked), scores[row[score]] > 1


def _standings(rows: list[Row], over_time: list[Row]) -> dict[tuple[str, GpuStack], Standings]:
    def table_of(row: Row) -> tuple[str, GpuStack]:
        return row["collection"], gpu_stack_of(row)

    leaders = grouped((row for row in over_time if row["current_rank"]), table_of)
    tables = {}
    for key, table in grouped(rows, table_of).items():
        _mark_entrants_and_ties(table, "sol_score")
        published = None if table[0]["is_complete"] else rankings.published_order(table)
        tables[key] = Standings(published or table, bool(published), leaders[key])
    return tables


def _definitions(
    warehouse: Warehouse,
    last_results: dict[GpuStack, datetime | None],
    boards: dict[tuple[str, ...], list[Row]],
    completeness: Completeness,
) -> dict[str, Definition]:
    records = grouped(warehouse.rows(site.RECORDS), group_of)
    doubts = grouped(warehouse.rows(site.DOUBTS), group_of)
    cases = grouped(warehouse.rows(site.CASES), itemgetter("definition"))
    labels = grouped(warehouse.rows(site.LABELS), itemgetter("definition"))
    scale_changes = grouped(warehouse.rows(site.SCALE_CHANGES), itemgetter("definition"))
    bounds = {(row["definition"], row["gpu"]): row for row in warehouse.rows(site.BOUNDS)}
    definitions = {}
    for facts in warehouse.rows(site.DEFINITIONS):
        name = facts["definition"]
        groups = {
            on: Group(boards[name, *on], records[name, *on], bounds.get((name, on.gpu)), doubts[name, *on], last_at)
            for on, last_at in last_results.items()
            if boards[name, *on] or records[name, *on]
        }
        incomplete = {on for on in last_results if completeness.of_boards([(name, *on)])}
        link = definition_link(facts["definition_id"], name)
        own_labels = grouped(labels[name], itemgetter("label_kind"))
        definitions[name] = Definition(link, facts, cases[name], groups, incomplete, own_labels, scale_changes[name])
    return definitions


def _users(
    warehouse: Warehouse,
    standings: list[Row],
    over_time: list[Row],
    entries: list[Row],
    changes: dict[UserKey | None, Changes],
) -> dict[UserKey, User]:
    names = grouped(warehouse.rows(site.FORMER_NAMES), user_of)
    private = grouped(warehouse.rows(site.PRIVATE_SUBMISSIONS), user_of)
    own_standings, own_entries = grouped(standings, user_of), grouped(entries, user_of)
    own_days = grouped((row for row in over_time if row["collection"] == "all"), user_of)
    return {
        key: User(
            link=link,
            user_id=key if isinstance(key, int) else None,
            former_names=list(dict.fromkeys(row["username"] for row in names[key] if row["username"] != link.name)),
            standings=grouped(own_standings[key], gpu_stack_of),
            over_time={gpu_stack_of(row): row for row in own_days[key]},
            entries=grouped(own_entries[key], gpu_stack_of),
            changes=changes[key],
            private=private[key],
        )
        for key, link in user_links((row["user_id"], row["username"]) for row in warehouse.rows(site.USERS)).items()
    }


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def gpu_stack_of(row: Row) -> GpuStack:
    return GpuStack(row["gpu"], row["stack_version"])


def user_of(row: Row) -> UserKey:
    return user_key(row["user_id"], row["username"])


def other_user_of(change: Row) -> UserKey:
    return user_key(change["other_user_id"], change["other_username"])
