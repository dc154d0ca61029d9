"""The lines of the archive's three logs.

The read log has a `LogRecord` for each set of reads, the journal has `JobRecord`s, and the feed's log has a `FeedBatch`
for each release (published warehouse). A document is the bytes of one reply or file. A listing is a kernel's pages of
/submissions, and a board is a published ranking. `pipeline merge` copies lines from another archive into these logs.
"""

from dataclasses import fields
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from schemas.summary import Outcome, Summary

# `live` is a read of the API. A file is `dated` if the user gave its read time with --as-of. An `undated` file gets the
# time at which it was first loaded.
Origin = Literal["live", "dated", "undated"]


class Line(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StoredDocument(NamedTuple):
    """Where a document lies in the archive's pack files. Each document is stored once, compressed."""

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
    dates: list[datetime | None] = []  # For a file that gives its replies' read times: the time of each, or None.
    redacted_from: str | None = None  # If a merge removed private rows: the hash of the original document.


class Period(Line):
    """From `start` up to, but not including, `end`."""

    start: datetime = datetime.min
    end: datetime = datetime.max

    def contains(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


class Note(Line):
    submission_id: int
    run_digest: str | None = None
    kind: str
    text: str


class AbsentBoard(NamedTuple):
    """A board that was asked for, and that the server said does not exist."""

    owner_id: int  # The id of the kernel or the collection.
    gpu: str
    stack: str


class LogRecord(Line):
    """Reads that belong together, such as a kernel's listing and boards. They are archived all or not at all."""

    job_id: str
    logged_at: datetime
    origin: Origin = "live"
    reads: list[Read] = []
    stored: list[StoredDocument] = []  # The documents that the archive did not have before.
    kernel_id: int | None = None
    is_full_read: bool = False  # The kernel's definition, listing and boards were all read.
    is_whole_listing: bool = False  # Paging saw every row that the server serves, with no gap.
    is_from_start: bool | None = None  # The kernel has no rows older than the rows read. None in archive format 1.
    period: Period | None = None  # If set, submissions outside it are not loaded.
    definitions: list[str] | None = None  # If set, only these kernels are loaded from a KernelIndex export file.
    note: Note | None = None
    clock_offset_s: int | None = None  # The server's clock minus ours: 0 if they agreed, None if unknown.
    is_merged: bool = False  # Copied from another archive by `merge`. Its times are never adjusted.
    is_signed_in: bool | None = None  # Whether the API token was sent. None for files, and in older archives.
    made_private: list[int] = []  # Submissions that were public here, but that a merged archive shows as private.
    absent_boards: list[AbsentBoard] = []  # Kernel boards only.
    absent_collection_boards: list[AbsentBoard] = []
    has_lost_reads: bool = False  # Marks when a job found that earlier reads were lost. Such a record has no reads.

    @property
    def file_dates(self) -> set[datetime]:
        """When the files were read from their source, according to --as-of or to the files themselves."""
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
    snapshot: str | None = None  # The id of the dataset that the job published.
    has_news: bool = False
    has_read_api: bool = False  # The job polled the API, and at least one kernel's reads are not failing.
    requests: int = 0
    rows_new: int = 0
    rows_changed: int = 0
    rows_quarantined: int = 0
    failures: int = 0
    events: int = 0  # How many events the job added to the feed, the log of news such as rank changes.
    message: str | None = None
    site_submissions: int | None = None  # The sum of the submission counts in /kernels.
    cache_age_s: int = 0  # The largest Age header on a list of kernels, a listing or a board that the job read.
    clock_offset_s: int = 0  # The server's clock minus ours, if the job saw that they disagree.

    @property
    def has_succeeded(self) -> bool:
        return self.outcome in ("ok", "partial")

    def summary(self, remarks: str | None = None) -> Summary:
        assert self.finished_at
        seconds = round(max(0.0, (self.finished_at - self.started_at).total_seconds()), 3)
        shared = self.model_dump(include={field.name for field in fields(Summary)})
        return Summary(**shared, seconds=seconds, remarks=remarks)


class FeedEvent(Line):
    """One piece of news, such as a change of rank. The documentation of the view `feed` describes the fields."""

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
    """A user's rank as the feed last announced it, on a kernel's board or in standings. A null rank means unranked."""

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
    log_offset: int  # The feed has announced the news in the read log up to this byte offset.
    events: list[FeedEvent] = []
    fingerprint: str | None = None  # A hash of the code that built the release.
    # If a repair or a restore lost some reads, the release may rank users otherwise than the feed last announced. That
    # is no news, so the announced ranks are kept here, and the next job compares with them instead of the release's.
    told_ranks: list[AnnouncedRank] = []
