"""What the report shows, sorted into pages."""

from collections import defaultdict, namedtuple
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection

from pipeline.report import queries
from pipeline.report.names import Link, UserKey, collection_order, definition_link, user_key, user_links

Row = Any  # A named tuple with the columns of its query.
Setting = tuple[str, str]  # A GPU and a stack version. Results are only ever ranked within one.
Key = TypeVar("Key")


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

    settings = {_setting(row): row.last_at for row in rows(queries.SETTINGS)}
    entries, changes = rows(queries.ENTRIES), rows(queries.CHANGES)
    standings = sorted(rows(queries.STANDINGS), key=lambda row: collection_order(row.collection))
    by_setting = _grouped(standings, _setting)
    return Content(
        totals=rows(queries.TOTALS)[0],
        settings=list(settings),
        standings={key: _grouped(by_setting[key], lambda row: row.collection) for key in settings if key in by_setting},
        changes=[change for change in changes if change.is_lead][: queries.RECENT_CHANGES],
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
    for facts in rows(queries.DEFINITIONS):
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
            changes=own_changes[key][: queries.RECENT_CHANGES_PER_USER],
            private=private.get(key, []),
        )
        for key, link in user_links(rows(queries.USERS)).items()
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
