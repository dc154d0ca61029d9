"""The state that one tick (a run of `ingest`) leaves for the next, to decide what to read.

It is stored in the archive. If it is lost, everything is due to be read. A fetch is a set of requests whose replies are
archived together. A full read is a fetch of a kernel's definition, submissions and boards (published rankings).
"""

from collections.abc import Iterable, Set
from datetime import datetime, timedelta
from typing import Annotated, Self

from pydantic import BaseModel, PlainSerializer, ValidationError

from pipeline.normalize.findings import Findings
from pipeline.text.formatting import first_few
from schemas.clock import CLOCK_TOLERANCE, utc_now
from sources.http.errors import OutageError
from sources.sol_execbench.fetches import KNOWN_STACKS, Fetch, KernelPlan
from sources.sol_execbench.listing import Coverage
from warehouse.archive.layout import DataDir
from warehouse.archive.read_log import read_log_size
from warehouse.durable import rewrite

# How long a kernel keeps being read after its last activity. The site withholds results uploaded for a whole collection
# for up to six hours, and may then show them without changing the kernel's submission count.
WATCH_TIME = timedelta(hours=6, minutes=5)
# Written in sorted order. A set's order differs from run to run, which git would store as a change to every kernel.
Stacks = Annotated[set[str], PlainSerializer(sorted)]


class KernelState(BaseModel):
    submission_count: int | None = None  # As /kernels gave it at the last fetch.
    count_changed_at: datetime | None = None
    newest_row_at: datetime | None = None
    listed_total: int = 0
    fully_read_at: datetime | None = None
    full_reads_apart: timedelta | None = None  # The time between the last two full reads.
    is_owed: bool = False  # The kernel is pending: a fetch began and has not succeeded, so a full read is due.
    failed_at: datetime | None = None
    behind_since: datetime | None = None  # For a pending kernel, the last tick at which it was up to date.
    unusable: str | None = None  # If most rows of a reply in the last fetch were rejected, the reason.
    # When the server made the last reply: the time we read it, minus its Age header.
    current_at: datetime | None = None
    is_listed: bool = True
    stacks_read: Stacks = set()

    def is_newer_than(self, fetch: Fetch) -> bool:
        """Whether a cache answered with a copy from before the last fetch."""
        cached = (reply.made_at for reply in fetch.replies if reply.age_s)
        return any(self.current_at and made_at < self.current_at - CLOCK_TOLERANCE for made_at in cached)

    def note_fetch(self, plan: KernelPlan, fetch: Fetch, findings: Findings) -> None:
        now = utc_now()
        if self.submission_count not in (None, plan.kernel.submission_count):  # First sight is not a change.
            self.count_changed_at = now
        self.submission_count = plan.kernel.submission_count
        has_failed = fetch.failure is not None or findings.has_suspect_reply
        if not isinstance(fetch.failure, OutageError):  # An outage does not count as a failure of this kernel.
            self.failed_at = now if has_failed else None
        self.unusable = findings.unusable or (self.unusable if fetch.failure else None)
        self.is_owed = has_failed or fetch.listing is None or fetch.listing.coverage is Coverage.MOVING
        if not has_failed:
            self.behind_since = None
            self.current_at = min(reply.made_at for reply in fetch.replies)
        # Ignore rows dated far in the future, or the kernel would count as recently active until that date.
        horizon = now + WATCH_TIME
        times = (row.listed_at for row in fetch.rows if row.listed_at < horizon)
        if fetch.listing is not None and not self.is_owed:
            self.newest_row_at = max(times, default=self.newest_row_at)
            self.listed_total = fetch.listing.total
            if plan.is_full_read:
                self.full_reads_apart = now - self.fully_read_at if self.fully_read_at else None
                self.fully_read_at = self.current_at


class Backfill(BaseModel):
    """An unfinished backfill (a job that fetches history), and where in the archive's log of reads it began."""

    request: str
    log_offset: int
    out_of_reach: dict[int, int] = {}  # By kernel id, about how many older rows the API would not serve.


class Schedule(BaseModel):
    log_size: int = 0  # The read log's size when this was saved. A shorter log means that a backup was restored.
    last_tick_at: datetime | None = None
    kernels: dict[int, KernelState] = {}
    unusable: str | None = None  # If most rows of the last list of kernels were rejected, the reason.
    stacks: Stacks = set()
    owed_collections: set[str | None] = set()  # Collections whose boards must still be read. A None stands for all.
    collections_read_at: datetime | None = None  # When the boards of every collection were last read.
    # Per-case timings are served only for the API token's own submissions. By submission id, this holds a hash of the
    # submission's fields at the time when its timings were last requested.
    cases_asked: dict[int, int] = {}
    etags: dict[str, tuple[str, str]] = {}  # By URL: the last ETag, and the hash of the archived reply that had it.
    last_logged: dict[str, tuple[str, datetime]] = {}  # By what was fetched: the last logged fetch's hash and time.
    backfill: Backfill | None = None

    @classmethod
    def read(cls, data_dir: DataDir) -> Self:
        try:
            schedule = cls.model_validate_json(data_dir.find(data_dir.schedule).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()
        log_size = read_log_size(data_dir)
        # `last_logged` lets a job skip logging a fetch that repeats the previous fetch. But if a `load` or a crashed
        # job has since added to the log, the log may now end with other data, so the next fetch must be logged.
        if schedule.log_size < log_size:
            schedule.last_logged.clear()
        return schedule if schedule.log_size <= log_size else cls()

    def write(self, data_dir: DataDir) -> None:
        self.log_size = read_log_size(data_dir)
        rewrite(data_dir.schedule, self.model_dump_json().encode() + b"\n")

    def note_listed(self, kernel_ids: Set[int]) -> None:
        """Record which kernels the site lists. If a kernel goes or returns, every collection becomes pending."""
        for kernel_id, state in self.kernels.items():
            if state.is_listed != (kernel_id in kernel_ids):
                self.owed_collections.add(None)
            state.is_listed = kernel_id in kernel_ids

    def note_planned(self, plans: Iterable[KernelPlan], last_tick_at: datetime | None) -> None:
        """Mark each kernel as pending before it is read, so that the next job reads it if this job is killed."""
        now = utc_now()
        for plan in plans:
            state = self.of(plan.kernel.id)
            if state.is_owed:  # The unfinished fetch may have archived a changed board.
                self.owed_collections.add(plan.kernel.collection)
            if plan.period is None:
                state.is_owed = True
                state.behind_since = min(state.behind_since or last_tick_at or now, now)

    def known_stacks(self) -> set[str]:
        return self.stacks | KNOWN_STACKS

    def failing(self) -> list[int]:
        """The listed kernels whose last fetch failed."""
        return sorted(key for key, state in self.kernels.items() if state.failed_at and state.is_listed)

    def behind(self) -> dict[int, datetime]:
        """The listed kernels that a job meant to read and could not, each with the time when it was last current."""
        states = sorted(self.kernels.items())
        return {key: state.behind_since for key, state in states if state.behind_since and state.is_listed}

    def drift(self) -> str | None:
        """Why the API's latest replies could not be used, as after a change of their format. None if they could."""
        kernels = {key: state.unusable for key, state in self.kernels.items() if state.unusable and state.is_listed}
        if kernels:
            return f"on kernel {first_few([str(key) for key in sorted(kernels)])}, {kernels[min(kernels)]}"
        return self.unusable and f"in the list of kernels, {self.unusable}"

    def of(self, kernel_id: int) -> KernelState:
        return self.kernels.setdefault(kernel_id, KernelState())
