"""What the report shows, read from the warehouse in a few queries and sorted into pages."""

from collections import defaultdict, namedtuple
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection

from pipeline.report.names import (
    Link,
    UserKey,
    collection_order,
    definition_link,
    user_key,
    user_links,
)

Row = Any  # A named tuple with the columns of its query.
Setting = tuple[str, str]  # A GPU and a stack version. Results are only ever ranked within one.
Key = TypeVar("Key")

RECENT_CHANGES = 60
RECENT_CHANGES_PER_USER = 20

_DEFINITIONS = """
with met as (
    select definition, definition_id, collection from definitions
    union select definition, definition_id, collection from submissions
    union select definition, kernel_id, collection from core.kernels semi join core.results using (definition)
)
select definition, met.definition_id, met.collection, description, tags, case_count, is_dummy_bound,
    baseline_geomean_ms, if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms, operation_digest, workload_digest
from (select definition, min(columns(* exclude definition)) from met group by definition) as met
left join definitions using (definition)
where definition is not null
order by met.definition_id, definition
"""

_USERS = """
from (select user_id, username from user_names where valid_to is null union select user_id, username from submissions)
order by lower(username), username, user_id
"""

_SETTINGS = """
select gpu, stack_version, max(submitted_at) as last_at from (
    select gpu, stack_version, submitted_at from core.results union all select gpu, stack_version, null from standings
)
group by gpu, stack_version
order by gpu <> 'B200', gpu, stack_order(stack_version) desc, stack_version
"""

_ENTRIES = """
select definition, gpu, stack_version, rank, published_rank, user_id, username, submission_id, latency_ms,
    published_sol_score, recomputed_sol_score, score_method, recomputed_speedup, fast_1_count, fast_1_total,
    is_below_bound, submitted_at, collection, published_rank <> rank as is_rank_disputed,
    count(*) over board as entrants, max(published_sol_score) over board - published_sol_score as behind
from leaderboard
window board as (partition by definition, gpu, stack_version)
order by definition, rank
"""

_STANDINGS = """
select *, count(rank) over (partition by collection, gpu, stack_version) as entrants
from standings
order by rank, published_rank, user_id, username
"""

# A result that passes several users is told once, in its lead row; each of the others is only for the user passed.
_EVENT = "happened_at, story, definition, gpu, stack_version, user_id, username"
_CHANGES = f"""
with told as (
    select *, if(kind = 'overtake', 'record', kind) as story from changes
    qualify story <> 'record' or row_number() over (
        partition by {_EVENT}, other_user_id, other_username
        order by kind desc
    ) = 1
),
numbered as (
    select *, row_number() over (order by happened_at desc, kind desc, told) as place,
        story <> 'record' or row_number() over (event order by kind desc, told) = 1 as is_lead,
        if(story = 'record' and is_lead, count(*) over event - 1, 0) as also_passed
    from told
    window event as (partition by {_EVENT})
),
concerned as (
    select place, user_id, username from numbered where is_lead
    union select place, other_user_id, other_username from numbered
),
recent as (
    select place from concerned
    qualify row_number() over (partition by user_id, username order by place) <= {RECENT_CHANGES_PER_USER}
    union (select place from numbered where is_lead order by place limit {RECENT_CHANGES})
)
select * from numbered semi join recent using (place) order by place
"""

_TOTALS = """
select (select count(*) from submissions) as submissions, (select count(*) from leaderboard) as entries,
    greatest((select max(submitted_at) from leaderboard), (select max(observed_at) from submissions)) as newest_at,
    (select count(*) > 0 from provenance where source = 'kernelindex') as has_republished
"""


@dataclass
class Group:
    setting: Setting
    entries: list[Row]
    records: list[Row]
    bounds: Row | None
    last_at: datetime | None  # Of the newest result on this GPU and stack, on any definition.


@dataclass
class Definition:
    link: Link
    facts: Row
    cases: list[Row]
    groups: list[Group] = field(default_factory=list)


@dataclass
class User:
    link: Link
    user_id: int | None
    username: str | None
    former_names: list[str]
    standings: dict[Setting, list[Row]]
    entries: dict[Setting, list[Row]]
    changes: list[Row]
    private: list[Row]


@dataclass
class Content:
    totals: Row
    settings: list[Setting]  # The default first.
    standings: dict[Setting, dict[str, list[Row]]]
    changes: list[Row]
    definitions: dict[str, Definition]
    users: dict[UserKey, User]


def read_content(connection: DuckDBPyConnection) -> Content:
    def rows(query: str) -> list[Row]:
        result = connection.execute(query)
        row = namedtuple("row", [column[0] for column in result.description])  # type: ignore[misc]
        return list(map(row._make, result.fetchall()))

    settings = {_setting(row): row.last_at for row in rows(_SETTINGS)}
    entries, changes = rows(_ENTRIES), rows(_CHANGES)
    standings = sorted(rows(_STANDINGS), key=lambda row: collection_order(row.collection))
    by_setting = _grouped(standings, _setting)
    return Content(
        totals=rows(_TOTALS)[0],
        settings=list(settings),
        standings={key: _grouped(by_setting[key], lambda row: row.collection) for key in settings if key in by_setting},
        changes=[change for change in changes if change.is_lead][:RECENT_CHANGES],
        definitions=_definitions(rows, settings, entries),
        users=_users(rows, standings, entries, changes),
    )


def _definitions(
    rows: Callable[[str], list[Row]], settings: dict[Setting, datetime | None], entries: list[Row]
) -> dict[str, Definition]:
    boards = _grouped(entries, _group)
    records = _grouped(rows("from records order by happened_at, held_until, cause"), _group)
    cases = _grouped(rows("from cases order by case_index"), lambda row: row.definition)
    bounds = {(row.definition, row.gpu): row for row in rows("from core.bounds")}
    definitions = {}
    for facts in rows(_DEFINITIONS):
        name = facts.definition
        definitions[name] = Definition(definition_link(facts.definition_id, name), facts, cases.get(name, []))
        for (gpu, stack), last_at in settings.items():
            key = name, gpu, stack
            if key in boards or key in records:
                group = Group((gpu, stack), boards.get(key, []), records.get(key, []), bounds.get((name, gpu)), last_at)
                definitions[name].groups.append(group)
    return definitions


def _users(
    rows: Callable[[str], list[Row]], standings: list[Row], entries: list[Row], changes: list[Row]
) -> dict[UserKey, User]:
    names = _grouped(rows("from user_names where valid_to is not null order by valid_from, username"), _user)
    private = _grouped(rows("from submissions where is_private order by submission_id desc"), _user)
    own_standings, own_entries = _grouped(standings, _user), _grouped(entries, _user)
    own_changes = defaultdict(list)
    for change in changes:
        other = user_key(change.other_user_id, change.other_username)
        for key in {_user(change) if change.is_lead else other, other} - {""}:
            own_changes[key].append(change)
    return {
        key: User(
            link=link,
            username=link.name if isinstance(key, int) else key,
            user_id=key if isinstance(key, int) else None,
            former_names=list(dict.fromkeys(row.username for row in names.get(key, []) if row.username != link.name)),
            standings=_grouped(own_standings.get(key, []), _setting),
            entries=_grouped(own_entries.get(key, []), _setting),
            changes=own_changes[key][:RECENT_CHANGES_PER_USER],
            private=private.get(key, []),
        )
        for key, link in user_links(rows(_USERS)).items()
    }


def _grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _setting(row: Row) -> Setting:
    return row.gpu, row.stack_version


def _group(row: Row) -> tuple[str, str, str]:
    return row.definition, row.gpu, row.stack_version


def _user(row: Row) -> UserKey:
    return user_key(row.user_id, row.username)
