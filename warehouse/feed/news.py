"""Find the events for the news feed, by comparing a new build of the warehouse with what the feed has announced.

The queries in sql/ read two warehouses. The current database is the draft: the new build, not yet published.
`{previous}` is the previous build: a warehouse that the running code built from the data as of the feed's last batch
of events. The result of each query becomes a temporary table that later queries can read.
"""

from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from schemas.logs import AnnouncedRank, FeedEvent
from warehouse.feed.kinds import KINDS
from warehouse.quoting import path_literal

_SQL = Path(__file__).with_name("sql")
_STEPS = ("announced_ranks", "followed_kernels", "rank_differences", "rank_news", "new_removals")
_WAS_LOST = """
select exists (from {previous}.core.kernels_to_reread)
    or (select count(*) from facts.losses) > (select count(*) from {previous}.facts.losses)
"""


class EarlierBuilds(NamedTuple):
    """The warehouse files that the new build is compared with."""

    previous: Path | None  # The previous build. None if nothing new was read since, so that it equals the new build.
    release: Path | None  # The file that was published with the last batch of events. None if it is gone.
    is_upgrade: bool  # Different code built that release, so ranks may differ even with the same data.


class News(NamedTuple):
    events: list[FeedEvent]
    told_ranks: list[AnnouncedRank]


def find_news(draft: DuckDBPyConnection, earlier: EarlierBuilds, first_cursor: int) -> News:
    """The events are numbered from `first_cursor`, or from just after the feed's last cursor if that is greater."""
    [(own, last_cursor)] = draft.execute("select current_database(), max(cursor) from facts.feed_events").fetchall()
    paths = dict.fromkeys(filter(None, (earlier.previous, earlier.release)))
    aliases = {path: f"earlier_{number}" for number, path in enumerate(paths)}
    for path, alias in aliases.items():
        draft.execute(f"attach {path_literal(path)} as {alias} (read_only)")
    previous = aliases[earlier.previous] if earlier.previous else own
    release = aliases[earlier.release] if earlier.release else previous

    [(was_lost,)] = draft.execute(_WAS_LOST.format(previous=previous)).fetchall()
    # After an upgrade, or when damage has destroyed archived replies, the previous build may not have the ranks that
    # were announced. If the last release is gone too, the only record of those ranks is the feed's own events.
    needs_events = earlier.release is None and (earlier.is_upgrade or was_lost)
    for name, value in {"is_upgrade": earlier.is_upgrade, "was_lost": was_lost, "needs_events": needs_events}.items():
        draft.execute(f"set variable {name} = ?", [value])
    tables = {
        "released_ranks": _query("ranks", warehouse=release, previous=previous),
        "previous_ranks": _query("ranks", warehouse=previous, previous=previous),
        "new_ranks": _query("ranks", warehouse=own, previous=own),
        "previous_kernels": _query("kernels", warehouse=previous),
        "new_kernels": _query("kernels", warehouse=own),
    } | {step: _query(step, previous=previous) for step in _STEPS}
    draft.execute(_query("keys"))
    for name, query in tables.items():
        draft.execute(f"create temporary table {name} as\n{query}")

    rows = [row | {"kind": kind} for kind in KINDS for row in _rows(draft, _query(f"kinds/{kind}", previous=previous))]
    if was_lost:
        rows = _without_repeats(draft, rows)
    cursor = max(first_cursor, (last_cursor or 0) + 1)
    events = [FeedEvent(cursor=cursor + index, **row) for index, row in enumerate(rows)]
    told_ranks = [AnnouncedRank(**row) for row in _rows(draft, _query("ranks_on_hold"))]
    draft.execute("".join(f"drop table temp.{name};" for name in tables))
    for alias in aliases.values():
        draft.execute(f"detach {alias}")
    return News(events, told_ranks)


def _without_repeats(draft: DuckDBPyConnection, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drop the events that the feed already has. Data that was lost and then fetched again would look like news.

    Events that change a rank are all kept. They cannot be repeats, as they are found by comparing with announced ranks.
    """
    columns = "kind, definition_id, stack_version, user_id, submission_id, sol_score, remark, previous_username"
    earlier = set(draft.execute(f"select {columns} from facts.feed_events where kind <> 'rank_changed'").fetchall())
    fields = columns.split(", ")
    return [
        row for row in rows if row.get("rank") != row.get("previous_rank") or tuple(map(row.get, fields)) not in earlier
    ]


def _query(name: str, **warehouses: str) -> str:
    return (_SQL / f"{name}.sql").read_text(encoding="utf-8").format_map(warehouses)


def _rows(draft: DuckDBPyConnection, query: str) -> list[dict[str, Any]]:
    result = draft.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
