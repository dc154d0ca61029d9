"""What the warehouse already holds, so that a job can tell new data from a repeat.

Each part is loaded from the last release (the published warehouse) when it is first needed. Stored rows and new rows go
through the same code, so a job knows exactly what a rebuild from the archive would know at that point.

A read is "live" if it came from the site rather than from a loaded file. A content id identifies one distinct value of
a submission, definition or board. A read's sequence is its place in the order in which reads were applied.
A listing is the API's list of a kernel's submissions. A board is a published ranking.
"""

import sys
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from warehouse.cursors import stream_rows

Row = Mapping[str, Any]


@dataclass(slots=True)
class LiveRow:
    """A submission as a live listing last showed it."""

    content_id: int
    username: str | None
    is_withdrawn: bool
    kernel_id: int | None
    user_id: int | None
    is_private: bool  # The row is private, or was seen only in a request with the user's API token.
    is_ruled_out: bool  # Disqualified, or found incorrect.
    status: str
    listed_at: datetime
    read_at: datetime
    removed_at: datetime | None = None  # Since when reads have shown it as ruled out, withdrawn or private.
    former_user_id: int | None = None  # The previous owner, if the submission has changed owner.


class Entrant(NamedTuple):
    """A user's row on a board."""

    sol_score: float
    latency_ms: float | None
    submitted_at: datetime | None


class LiveContent(NamedTuple):
    """The last recorded live read of something other than a submission, such as a board or a definition."""

    content_id: int
    read_at: datetime
    sequence: int
    listed_from: datetime | None = None  # For a board: the listing read with it had every row since this time.


class IdList(NamedTuple):
    ids: set[int]
    read_at: datetime


class Span(NamedTuple):
    """A row of facts.listing_spans: a stretch of a kernel's listing that was read without a gap."""

    oldest_at: datetime
    newest_at: datetime
    is_from_start: bool = False


class LiveRows:
    def __init__(self) -> None:
        self.by_id: dict[int, LiveRow] = {}
        self.by_kernel: defaultdict[int | None, dict[int, LiveRow]] = defaultdict(dict)

    def put(self, submission_id: int, row: LiveRow) -> None:
        if earlier := self.by_id.get(submission_id):
            del self.by_kernel[earlier.kernel_id][submission_id]
            row.former_user_id = earlier.former_user_id if earlier.user_id == row.user_id else earlier.user_id
        is_removed = row.is_ruled_out or row.is_withdrawn or row.is_private
        row.removed_at = ((earlier and earlier.removed_at) or row.read_at) if is_removed else None
        self.by_id[submission_id] = self.by_kernel[row.kernel_id][submission_id] = row

    def observe(self, observation: Row, content: Row, read_at: datetime) -> None:
        """The arguments are rows of facts.submission_observations and facts.submissions."""
        row = LiveRow(
            content_id=observation["content_id"],
            # Interned, since half a million rows share a few hundred names.
            username=observation["username"] and sys.intern(observation["username"]),
            is_withdrawn=observation["is_withdrawn"],
            kernel_id=content["kernel_id"],
            user_id=content["user_id"],
            is_private=observation["is_private"],
            is_ruled_out=content["is_disqualified"] or content["is_correct"] is False,
            status=sys.intern(content["status"]),
            listed_at=content["submitted_at"] or content["finished_at"],
            read_at=read_at,
        )
        self.put(observation["submission_id"], row)


class LoadedFiles:
    def __init__(self) -> None:
        # The dates given to each loaded file, by its hash. A file that was only partly loaded is left out.
        self._dates: defaultdict[str, set[datetime]] = defaultdict(set)
        self._all_dates: list[datetime] = []  # Sorted.

    def observe(self, read: Row) -> None:
        """The argument is a row of facts.reads."""
        dates = {read["read_at"]} if read["origin"] == "dated" else set()
        self.add_dates(dates)
        if not read["is_filtered"]:
            self._dates[read["document"]] |= dates

    def add_dates(self, dates: Iterable[datetime]) -> None:
        for date in dates:
            insort(self._all_dates, date)

    def has(self, document: str, as_of: datetime | None) -> bool:
        """Whether the document is already loaded, so that loading it with this date (or undated) would add nothing."""
        return document in self._dates and (as_of is None or as_of in self._dates[document])

    def is_any_dated(self, after: datetime, until: datetime) -> bool:
        return bisect_right(self._all_dates, after) < bisect_right(self._all_dates, until)


class KnownState:
    """The known state of the release behind `connection`. Without a connection, the state starts empty."""

    def __init__(self, connection: DuckDBPyConnection | None = None) -> None:
        self._connection = connection

    def rows_of(self, kernel_id: int) -> Mapping[int, LiveRow]:
        return self.rows.by_kernel[kernel_id]

    @cached_property
    def rows(self) -> LiveRows:
        rows = LiveRows()
        for row in self._query(
            """select observations.submission_id, content_id, username, is_withdrawn, observations.is_private, read_at,
                kernel_id, user_id, status, is_disqualified, is_correct, submitted_at, finished_at
            from facts.submission_observations as observations
            inner join facts.reads using (read_id)
            inner join facts.submissions using (content_id)
            where origin = 'live'
            order by sequence, position"""
        ):
            rows.observe(row, row, row["read_at"])
        return rows

    @cached_property
    def contents(self) -> dict[tuple[str, str], LiveContent]:
        """The last recorded live read of each thing, by its kind and subject."""
        rows = self._query(
            """select kind, subject, content_id, read_at, sequence, listed_from
            from facts.observations inner join facts.reads using (read_id)
            where origin = 'live'
            qualify row_number() over (partition by kind, subject order by sequence desc, position desc) = 1"""
        )
        return {(row.pop("kind"), row.pop("subject")): LiveContent(**row) for row in rows}

    @cached_property
    def spans(self) -> defaultdict[tuple[int, bool], list[Span | None]]:
        """The stretches of listings that were read, by (kernel id, read with the token). None is an empty listing."""
        spans = defaultdict(list)
        for row in self._query("from facts.listing_spans"):
            span = Span(*(row[name] for name in Span._fields))
            spans[row["kernel_id"], row["is_private"]].append(span if row["oldest_at"] else None)
        return spans

    @cached_property
    def files(self) -> LoadedFiles:
        files = LoadedFiles()
        for read in self._query("from facts.reads where origin <> 'live'"):
            files.observe(read)
        return files

    @cached_property
    def sequence(self) -> int:
        rows = self._query("select max(sequence) as last from facts.reads")
        return max((row["last"] or 0 for row in rows), default=0)

    @cached_property
    def last_changes(self) -> dict[int | None, int]:
        """By kernel id, the sequence of the last read that recorded a version of any of its public submissions."""
        rows = self._query(
            """select kernel_id, max(sequence) as sequence
            from facts.submission_observations
            inner join facts.reads using (read_id)
            inner join facts.submissions using (content_id)
            where not submissions.is_private
            group by kernel_id"""
        )
        return {row["kernel_id"]: row["sequence"] for row in rows}

    @cached_property
    def latest_at(self) -> datetime:
        """The time of the last line of the archive's read log that the release holds."""
        return max((row["latest_at"] for row in self._query("from facts.last_applied")), default=datetime.min)

    @cached_property
    def entrants(self) -> dict[str, dict[int, Entrant]]:
        """The rows of each board at its last live read, by board and then by user id."""
        rows = self._query(
            """with latest as (
                select subject, arg_max(content_id, sequence) as content_id
                from facts.observations
                inner join facts.reads using (read_id)
                where origin = 'live' and kind = 'board'
                group by subject
            )
            select subject, user_id, sol_score, latency_ms, submitted_at from rows_on('latest')"""
        )
        entrants: dict[str, dict[int, Entrant]] = {}
        for row in rows:
            entrants.setdefault(row["subject"], {})[row["user_id"]] = Entrant(*map(row.__getitem__, Entrant._fields))
        return entrants

    @cached_property
    def board_row_ids(self) -> dict[int, int]:
        rows = self._query("select content_id, row_id from facts.board_rows")
        return {row["content_id"]: row["row_id"] for row in rows}

    @cached_property
    def usual_fields(self) -> defaultdict[str, set[str]]:
        fields = defaultdict(set)
        for row in self._query("from facts.usual_fields"):
            fields[row["subject"]].update(row["fields"])
        return fields

    @cached_property
    def id_lists(self) -> defaultdict[str, list[IdList]]:
        """By kind, each recorded version of the live list of kernels or of collections."""
        lists = defaultdict(list)
        for row in self._query(
            """select kind, ids, read_at
            from facts.observations
            inner join facts.reads using (read_id)
            inner join facts.id_lists using (content_id)
            order by sequence"""
        ):
            lists[row["kind"]].append(IdList(set(row["ids"]), row["read_at"]))
        return lists

    @property
    def listed_kernels(self) -> set[int]:
        lists = self.id_lists["kernel list"]
        return lists[-1].ids if lists else set()

    @cached_property
    def lost_at(self) -> datetime:
        """When a repair or a restore last found that reads were lost."""
        return max((row["lost_at"] for row in self._query("from facts.losses")), default=datetime.min)

    @cached_property
    def set_aside(self) -> set[tuple[int, bool]]:
        """(content id, is_private) of each row already quarantined, and of each unknown field already reported."""
        tables = (self._query(f"select content_id, is_private from facts.{name}") for name in ("quarantine", "drift"))
        return {(row["content_id"], row["is_private"]) for rows in tables for row in rows}

    @cached_property
    def kernel_ids(self) -> dict[str, int]:
        """Kernel ids by kernel name, as of the last release."""
        return {row["definition"]: row["kernel_id"] for row in self._query("from core.kernels")}

    def _query(self, query: str) -> Iterator[dict[str, Any]]:
        return iter(()) if self._connection is None else stream_rows(self._connection, query)
