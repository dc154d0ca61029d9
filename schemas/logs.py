"""The lines of the archive's logs: what was read, what each job did, and what the feed has told."""

from dataclasses import fields
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from schemas.summary import Outcome, Summary

# A file is `dated` by the user, or `undated` and then stamped with its first load.
Origin = Literal["live", "dated", "undated"]


class Line(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StoredDocument(NamedTuple):
    """Where the one compressed copy of a document lies."""

    document: str  # SHA-256 of its bytes, in hex.
    pack: str
    position: int
    stored_bytes: int
    size_bytes: int


class Read(Line):
    """One document, read from one place at one time."""

    document: str
    adapter: str
    location: str
    read_at: datetime
    is_listing: bool = False
    is_date_limited: bool = False  # A page of a listing that was asked for with a date filter.
    age_s: int = 0  # For how long a cache said that it had held the reply.
    dates: list[datetime | None] = []  # Of each reply in a file whose wrappers date them.
    redacted_from: str | None = None  # The document that this one was made from by leaving out private rows.


class Period(Line):
    """From `start` up to, but not including, `end`."""

    start: datetime = datetime.min
    end: datetime = datetime.max

    def holds(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


class Note(Line):
    submission_id: int
    run_digest: str | None = None
    kind: str
    text: str


class AbsentBoard(NamedTuple):
    """A board that was asked for, and that the server said does not exist."""

    owner_id: int  # Of its kernel or its collection.
    gpu: str
    stack: str


class LogRecord(Line):
    """Reads that belong together, such as one fetch of a kernel. An entry is archived whole or not at all."""

    job_id: str
    logged_at: datetime
    origin: Origin = "live"
    reads: list[Read] = []
    stored: list[StoredDocument] = []  # Those documents that no earlier entry holds.
    kernel_id: int | None = None
    is_full_read: bool = False  # The kernel's definition, listing and boards were all read.
    is_whole_listing: bool = False  # The listing was walked without a hole, for as far as the server serves it.
    is_from_start: bool | None = None  # The kernel has no rows older than those read. Format 1 does not say.
    period: Period | None = None  # If set, submissions outside it are not loaded.
    definitions: list[str] | None = None  # If set, only these are loaded from a catalog export.
    note: Note | None = None
    clock_offset_s: int | None = None  # The server's clock less ours: 0 if they agreed, None if it is not known.
    is_merged: bool = False  # From another collector's archive. Its times are final.
    is_signed_in: bool | None = None  # Whether the token went with its reads. None for files, and in older archives.
    made_private: list[int] = []  # Submissions that were public, and that a merged collector has since read as private.
    absent_boards: list[AbsentBoard] = []  # Of kernels.
    absent_collection_boards: list[AbsentBoard] = []
    has_lost_reads: bool = False  # It marks the moment at which earlier reads were found to be lost.

    @property
    def file_dates(self) -> set[datetime]:
        """When the files of this entry are said to have been read from their source."""
        stated = {read.read_at for read in self.reads if self.origin == "dated"}
        return stated | {date for read in self.reads for date in read.dates if date}


class JobRecord(Line):
    """Written when a job starts and again when it ends, so a killed job stays `interrupted`."""

    job_id: str
    command: str
    started_at: datetime
    finished_at: datetime | None = None
    outcome: Outcome = "interrupted"
    is_published: bool = False
    snapshot: str | None = None  # Of the release that it published.
    has_news: bool = False
    has_read_api: bool = False  # It asked the API for news, and not every kernel is failing.
    requests: int = 0
    rows_new: int = 0
    rows_changed: int = 0
    rows_quarantined: int = 0
    failures: int = 0
    events: int = 0  # Added to the feed.
    message: str | None = None
    site_submissions: int | None = None  # How many the list of kernels counted.
    cache_age_s: int = 0  # The longest that a cache had held a list of kernels, a listing or a board that it read.
    clock_offset_s: int = 0  # The server's clock less ours, if the job saw that they disagree.

    @property
    def has_succeeded(self) -> bool:
        """Wholly or in part."""
        return self.outcome in ("ok", "partial")

    def summary(self, remarks: str | None = None) -> Summary:
        """Of a job that has ended."""
        assert self.finished_at
        seconds = round(max(0.0, (self.finished_at - self.started_at).total_seconds()), 3)
        shared = self.model_dump(include={field.name for field in fields(Summary)})
        return Summary(**shared, seconds=seconds, remarks=remarks)


class FeedEvent(Line):
    """The view `feed` describes the fields."""

    cursor: int
    kind: str
    definition_id: int | None = None
    definition: str | None = None
    collection: str | None = None
    gpu: str | None = None
    stack_version: str | None = None
    user_id: int | None = None
    username: str | None = None
    previous_rank: int | None = None
    rank: int | None = None
    submission_id: int | None = None
    sol_score: float | None = None
    cause: str | None = None
    caused_by_user_id: int | None = None
    caused_by_username: str | None = None
    previous_username: str | None = None
    remark: str | None = None
    is_complete: bool | None = None
    is_below_bound: bool | None = None
    is_passed_below_bound: bool | None = None


class AnnouncedRank(Line):
    """A user's place as the feed has left it: on a kernel's board, or in standings. A null rank is no place."""

    definition_id: int | None = None
    collection: str | None = None
    gpu: str | None = None
    stack_version: str | None = None
    user_id: int | None = None
    username: str | None = None
    rank: int | None = None
    submission_id: int | None = None
    sol_score: float | None = None
    latency_ms: float | None = None
    submitted_at: datetime | None = None


class FeedBatch(Line):
    """The events of one release, which may be none."""

    job_id: str
    seen_at: datetime
    log_offset: int  # With this batch, the feed has accounted for the read log up to here.
    events: list[FeedEvent] = []
    fingerprint: str | None = None  # Of the code that built the release.
    told_ranks: list[AnnouncedRank] = []  # Those that the release has otherwise, only because reads were lost.
