"""Why an answer may be wrong for want of data, and what helps: one line, or None if the answer is certain."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import product
from operator import itemgetter

from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import GpuStack, gpu_stacks
from pipeline.text.formatting import spell_minute

Group = tuple[str, str, str]  # A definition, a GPU and a stack.

group_of = itemgetter("definition", "gpu", "stack_version")

_READ_BOARDS = "select distinct name as definition, gpu, stack_version from core.boards where scope = 'kernel'"
_INGEST = "`pipeline ingest` reads every board."
_GET_HISTORY = "`pipeline backfill` may reach them, and `pipeline merge` adds what another collector has read."


class Completeness:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._read = set(map(group_of, warehouse.rows(_READ_BOARDS)))
        self._spans: dict[Group, list[Row]] = defaultdict(list)
        for span in warehouse.select("core.complete_spans"):
            self._spans[group_of(span)].append(span)

    def of_boards(self, groups: Iterable[Group], moment: datetime | None = None) -> str | None:
        """At a moment, or now."""
        return self._doubt(set(groups), moment or datetime.max, moment or datetime.max)

    def of_history(self, groups: Iterable[Group], since: datetime | None = None) -> str | None:
        """At every moment from `since` on."""
        return self._doubt(set(groups), since or datetime.min, datetime.max)

    def of_collection(self, collection: str, on: Sequence[GpuStack], moment: datetime | None = None) -> str | None:
        return self._collection_doubt(collection, on, moment or datetime.max, moment or datetime.max)

    def of_everything(self, since: datetime | None = None) -> str | None:
        on = gpu_stacks(self._warehouse, "(from core.results union all by name from standings)")
        return self._collection_doubt("all", on, since or datetime.min, datetime.max)

    def _collection_doubt(self, collection: str, on: Sequence[GpuStack], start: datetime, end: datetime) -> str | None:
        members = self._warehouse.column(
            "select definition from core.counted_definitions where ? in (collection, 'all')", collection
        )
        sizes = self._warehouse.select("core.collections", collection=collection)
        unnamed = max(0, sizes[0]["definition_count"] - len(members)) if sizes else 0
        groups = {(definition, *gpu_stack) for definition, gpu_stack in product(members, on)}
        doubt = self._doubt(groups, start, end, unnamed * len(on))
        if doubt is None and not (sizes and sizes[0]["is_size_known"]):
            return _line("the list of kernels has not been read, so whole boards may be missing", _INGEST)
        return doubt

    def _doubt(self, groups: set[Group], start: datetime, end: datetime, unnamed: int = 0) -> str | None:
        """`unnamed` more boards belong to definitions that are known only to exist."""

        def some(count: int) -> str:
            total = len(groups) + unnamed
            return "the board" if total == 1 else f"{count:,} of the {total:,} boards"

        def have(count: int) -> str:
            return f"{some(count)} {'has' if count == 1 else 'have'}"

        doubtful = {group for group in groups if not self._covering(group, start, end)}
        known_now = {group: span for group in doubtful if (span := self._covering(group, datetime.max, datetime.max))}
        if count := len(doubtful - known_now.keys() - self._read) + unnamed:
            return _line(f"{have(count)} not been read, so results may be missing", _INGEST)
        if count := len(doubtful) - len(known_now):
            reason = f"{have(count)} not been read whole since the newest result, so results may be missing"
            return _line(reason, "`pipeline ingest --full` reads every board again.")
        if count := len(doubtful):
            since = spell_minute(max(span["complete_from"] for span in known_now.values()))
            verb = "is" if count == 1 else "are"
            reason = f"earlier submissions may be missing, so {some(count)} {verb} certain only from {since} UTC on"
            return _line(reason, _GET_HISTORY)
        return None

    def _covering(self, group: Group, start: datetime, end: datetime) -> Row | None:
        for span in self._spans[group]:
            if span["complete_from"] <= start and (span["complete_until"] is None or end < span["complete_until"]):
                return span
        return None


def _line(reason: str, remedy: str) -> str:
    return f"The data is incomplete: {reason}. {remedy}"
