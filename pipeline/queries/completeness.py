"""Explains why missing data may make an answer wrong.

A doubt is a span of time in which a board may be wrong, with the reason. It is open if it has not ended. The methods of
`Completeness` turn doubts into a one-line warning with the cause and the remedy, or None if the answer is certain.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import product
from operator import itemgetter

from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import GpuStack, gpu_stacks
from pipeline.text.formatting import spell_minute

Group = tuple[str, str, str]  # What one board ranks: a definition (a kernel), a GPU and a stack version.

group_of = itemgetter("definition", "gpu", "stack_version")

_READ_BOARDS = "select distinct name as definition, gpu, stack_version from core.boards where scope = 'kernel'"
# For each board, or each collection's standings: the reasons of the doubts that are still open, when the last of the
# other doubts ended, and whether the period from $1 to $2 is free of doubts.
_INCOMPLETE = """
select * exclude (doubts),
    [doubt.reason for doubt in doubts if doubt.ends_at = 'infinity'::timestamp] as reasons,
    list_max([doubt.ends_at for doubt in doubts if doubt.ends_at < 'infinity'::timestamp]) as complete_since,
    list_contains([doubt.reason for doubt in doubts], 'not_read') as has_unread,
    is_complete(doubts, $1::timestamp, $2::timestamp) as is_complete
from {}
"""
_INGEST = "`pipeline ingest` reads every board."
_READ_AGAIN = "`pipeline ingest --full` reads every board again."
_GET_HISTORY = "`pipeline backfill` may get them, and `pipeline merge` adds what another collector has read."
# For each reason of an open doubt: the words that follow "the board has", and the remedy. Only the first reason that
# applies is reported, so the most serious comes first.
_REASONS = {
    "lost_reads": ("not been read since a repair or a restore lost reads", _INGEST),
    "closed": ("been switched off on the site, so only the last state is known", "A closed board is asked for daily."),
    "not_read": ("not been read whole since the newest result, so results may be missing", _READ_AGAIN),
    "unconfirmed": ("lost entrants or gone missing, which nothing has confirmed yet", "It is accepted after a day."),
    "disputed": ("other ranks here than when last read from the site", "`pipeline verify` lists the differences."),
}

Period = tuple[datetime | None, datetime | None]  # The start and the end, both included. None means now.


class Completeness:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._read = set(map(group_of, warehouse.rows(_READ_BOARDS)))
        self._boards: dict[Period, dict[Group, Row]] = {}

    def of_boards(self, groups: Iterable[Group], moment: datetime | None = None) -> str | None:
        """Why the boards of these groups may be wrong at `moment`, which defaults to now."""
        return self._boards_warning(set(groups), (moment, moment))

    def of_collection(self, collection: str, on: Sequence[GpuStack], moment: datetime | None = None) -> str | None:
        return self._collection_warning(collection, on, (moment, moment))

    def of_everything(self, since: datetime | None = None) -> str | None:
        on = gpu_stacks(self._warehouse, "(from core.results union all by name from standings)")
        return self._collection_warning("all", on, (since or datetime.min, None))

    def _collection_warning(self, collection: str, on: Sequence[GpuStack], period: Period) -> str | None:
        facts = next(iter(self._warehouse.select("core.collections", collection=collection)), None)
        members = facts["definitions"] if facts else []
        unnamed = facts["definition_count"] - len(members) if facts else 0
        groups = {(definition, *gpu_stack) for definition, gpu_stack in product(members, on)}
        if warning := self._boards_warning(groups, period, unnamed * len(on)):
            return warning
        if not (facts and facts["is_size_known"]):
            return _line("the list of kernels has not been read, so whole boards may be missing", _INGEST)
        for row in self._warehouse.rows(
            _INCOMPLETE.format("core.collection_doubts where collection = $3"), *period, collection
        ):
            if not row["is_complete"] and (row["gpu"], row["stack_version"]) in on:
                if "disputed" in row["reasons"]:
                    return _line("the standings that were last read from the site differ from these", _READ_AGAIN)
                if "closed" in row["reasons"]:
                    return _line("the site has switched these standings off", "They are asked for daily.")
                return _line("the site no longer serves this collection", "That is accepted after a day.")
        return None

    def _boards_warning(self, groups: set[Group], period: Period, unnamed: int = 0) -> str | None:
        """`unnamed` counts further boards that were never read, of definitions whose names we do not know.

        If the site says that a collection has 20 definitions and we know 18, `unnamed` is 2 for each GPU and stack.
        """

        def some(count: int) -> str:
            total = len(groups) + unnamed
            return "the board" if total == 1 else f"{count:,} of the {total:,} boards"

        def have(count: int) -> str:
            return f"{some(count)} {'has' if count == 1 else 'have'}"

        if period not in self._boards:
            rows = self._warehouse.rows(_INCOMPLETE.format("core.doubts"), *period)
            self._boards[period] = {group_of(row): row for row in rows}
        known = self._boards[period]
        doubtful = {group: known[group] for group in groups & known.keys() if not known[group]["is_complete"]}
        unread = {group for group, row in doubtful.items() if "not_read" in row["reasons"]} - self._read
        unread -= {group for group, row in doubtful.items() if "closed" in row["reasons"]}
        if count := len(unread) + len(groups - known.keys()) + unnamed:
            return _line(f"{have(count)} not been read, so results may be missing", _INGEST)
        for reason, (what, remedy) in _REASONS.items():
            if count := sum(reason in row["reasons"] for row in doubtful.values()):
                return _line(f"{have(count)} {what}", remedy)
        if count := len(doubtful):
            since = spell_minute(max(row["complete_since"] for row in doubtful.values()))
            certain = f"{some(count)} {'is' if count == 1 else 'are'} certain only from {since} UTC on"
            if any(row["has_unread"] for row in doubtful.values()):
                return _line(f"earlier submissions may be missing, so {certain}", _GET_HISTORY)
            return _line(f"results were rescored or removed unseen, so {certain}", "`pipeline backfill` may help.")
        return None


def _line(reason: str, remedy: str) -> str:
    return f"The data is incomplete: {reason}. {remedy}"
