"""What a job needs to know of the warehouse that it starts from, to tell news from what is already there."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from schemas.clock import utc_now
from schemas.logs import StoredDocument
from warehouse.cursors import stream_rows


class Progress(NamedTuple):
    log_offset: int = 0
    journal_offset: int = 0
    models_fingerprint: str = ""


class Tally(NamedTuple):
    submissions: int = 0
    versions: int = 0
    quarantined: int = 0


class LiveRow(NamedTuple):
    """A submission as it was last recorded from a live listing."""

    content_id: int
    username: str | None
    is_withdrawn: bool
    is_overruled: bool  # A dated file has spoken since, so the next live read is news whatever it says.
    kernel_id: int | None
    user_id: int | None
    is_public: bool
    status: str
    listed_at: datetime
    read_at: datetime


class Recall:
    """Without a connection, there is no warehouse yet and nothing is known."""

    def __init__(self, connection: DuckDBPyConnection | None) -> None:
        self._connection = connection

    def progress(self) -> Progress:
        return Progress(*next(self._rows("select * from facts.progress"), ()))

    def tally(self) -> Tally:
        tables = ("scored_submissions", "submission_versions", "rejected_rows")
        return Tally(*next(self._rows("select " + ", ".join(f"(select count(*) from core.{t})" for t in tables)), ()))

    def documents(self) -> Iterator[StoredDocument]:
        return map(StoredDocument._make, self._rows("select * from facts.documents"))

    def first_live_read(self) -> datetime | None:
        return next((row[0] for row in self._rows("select min(read_at) from facts.reads where origin = 'live'")), None)

    def loaded_files(self) -> set[tuple[str, datetime | None]]:
        """Each document that was loaded whole, with None and with every date that it was given."""
        query = """
            select document, unnest([null, if(origin = 'dated', read_at, null)])
            from facts.reads where origin <> 'live' and not is_filtered"""
        return set(self._rows(query))

    def live_subjects(self) -> dict[tuple[str, str], tuple[int | None, int]]:
        """The last live content and read of each kind and subject. The content is None if it is overruled."""
        query = f"""
            select kind, subject, case when not {_is_overruled()} then content_id end, read_id
            from facts.observations inner join facts.reads using (read_id)
            where origin = 'live'
            qualify row_number() over (partition by kind, subject order by read_id desc, position desc) = 1"""
        return {(kind, subject): (content_id, read_id) for kind, subject, content_id, read_id in self._rows(query)}

    def kernel_ids(self) -> dict[str, int]:
        return dict(self._rows("select definition, kernel_id from core.kernels"))

    def filled_boards(self) -> set[str]:
        query = "select subject from facts.observations semi join (from facts.boards where row_count > 0) using (content_id)"
        return {subject for (subject,) in self._rows(query + " group by subject")}

    def set_aside(self) -> set[int]:
        """The content ids of what is quarantined or reported as drift."""
        query = "select content_id from facts.quarantine union all select content_id from facts.drift"
        return {content_id for (content_id,) in self._rows(query)}

    def last_reads_by_kernel(self) -> dict[int, int]:
        query = """
            select kernel_id, max(read_id)
            from facts.submission_observations inner join facts.submissions using (content_id)
            where kernel_id is not null group by kernel_id"""
        return dict(self._rows(query))

    def live_rows(self) -> Iterator[tuple[int, LiveRow]]:
        query = f"""
            with latest as (
                select content_id, username, is_withdrawn, read_at
                from facts.submission_observations inner join facts.reads using (read_id)
                where origin = 'live'
                qualify row_number() over (partition by submission_id order by read_id desc, position desc) = 1
            )
            select submission_id, content_id, username, is_withdrawn, {_is_overruled()},
                kernel_id, user_id, mode = 'release', status, coalesce(submitted_at, finished_at), read_at
            from latest inner join facts.submissions using (content_id)"""
        return ((row[0], LiveRow._make(row[1:])) for row in self._rows(query))

    def _rows(self, query: str) -> Iterator[Any]:
        if self._connection is not None:
            yield from stream_rows(self._connection, query)


def _is_overruled() -> str:
    """SQL for whether a file is dated between `read_at` and now."""
    last_dated = f"select max(read_at) from facts.reads where origin = 'dated' and read_at <= '{utc_now()}'"
    return f"coalesce(read_at < ({last_dated}), false)"
