"""When each kernel is next read. The file is only a cache: without it, everything is due."""

from collections.abc import Set
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel, ValidationError

from schemas.api import KernelSummary
from schemas.clock import utc_now
from schemas.logs import Entry
from sources.http.errors import OutageError
from sources.sol_execbench.listing import Coverage
from sources.sol_execbench.visits import KernelPlan, Visit
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.durable import replace_file

# Results are withheld for up to six hours, during which a kernel's count does not move.
WATCH_TIME = timedelta(hours=7)
_GOLDEN_RATIO = 0.6180339887498949


class KernelState(BaseModel):
    submission_count: int | None = None  # As /kernels gave it at the last visit.
    count_changed_at: datetime | None = None
    newest_row_at: datetime | None = None
    listed_total: int = 0
    fully_read_at: datetime | None = None
    is_owed: bool = False  # A full read was begun and has not succeeded.
    failed_at: datetime | None = None
    failing_since: datetime | None = None
    is_listed: bool = True
    stacks_read: set[str] = set()

    def is_due(self, kernel_id: int, now: datetime, max_age: timedelta) -> bool:
        """Each kernel falls due at its own share of `max_age`, which spreads full reads over the ticks."""
        share = 0.5 + 0.45 * (kernel_id * _GOLDEN_RATIO % 1)
        if self.is_owed or self.fully_read_at is None:
            return True
        return not timedelta(0) <= now - self.fully_read_at < max_age * share  # A clock may also jump back.

    def is_active(self, kernel: KernelSummary, now: datetime) -> bool:
        is_recent = any(moment and now - moment < WATCH_TIME for moment in (self.count_changed_at, self.newest_row_at))
        return is_recent or kernel.submission_count != self.submission_count

    def note_visit(self, plan: KernelPlan, visit: Visit) -> None:
        now = utc_now()
        if self.submission_count not in (None, plan.kernel.submission_count):  # First sight is not a change.
            self.count_changed_at = now
        self.submission_count = plan.kernel.submission_count
        if not isinstance(visit.failure, OutageError):  # That is no fault of this kernel's.
            self.failed_at = now if visit.failure else None
            self.failing_since = self.failed_at and (self.failing_since or now)
        self.is_owed = visit.failure is not None or visit.listing is None or visit.listing.coverage is Coverage.MOVING
        # A row dated far ahead must not keep its kernel under watch until that day.
        horizon = now + WATCH_TIME
        times = (moment for moment in visit.row_times if moment < horizon)
        self.newest_row_at = max(times, default=self.newest_row_at)
        if visit.listing is not None and not self.is_owed:
            self.listed_total = visit.listing.total
            self.fully_read_at = visit.replies[0].read_at if plan.known is None else self.fully_read_at


class Backfill(BaseModel):
    """A backfill that has not finished, and where in the read log it began."""

    request: str
    log_offset: int


class Schedule(BaseModel):
    log_size: int = 0  # When it was written. If the log is now shorter, the archive was restored from a backup.
    kernels: dict[int, KernelState] = {}
    stacks: set[str] = set()
    owes_collections: bool = False
    cases_asked: dict[int, int] = {}  # The token holder's submissions, each with its content id when last asked for.
    etags: dict[str, tuple[str, str]] = {}  # By location: the ETag and its document.
    last_logged: dict[str, tuple[str, datetime]] = {}  # By subject: a hash of its last logged visit, and when.
    backfill: Backfill | None = None

    @classmethod
    def read(cls, data_dir: DataDir) -> Self:
        try:
            schedule = cls.model_validate_json(data_dir.schedule.read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()
        log_size = LineLog(data_dir.read_log, Entry).size()
        if schedule.log_size < log_size:  # After a `load` or a crash, a repeat may be news.
            schedule.last_logged.clear()
        return schedule if schedule.log_size <= log_size else cls()

    def write(self, data_dir: DataDir) -> None:
        self.log_size = LineLog(data_dir.read_log, Entry).size()
        replace_file(data_dir.schedule, self.model_dump_json().encode())

    def note_listed(self, kernel_ids: Set[int]) -> None:
        """A kernel that goes or returns changes the size of its collection."""
        for kernel_id, state in self.kernels.items():
            self.owes_collections |= state.is_listed != (kernel_id in kernel_ids)
            state.is_listed = kernel_id in kernel_ids

    def failing(self) -> dict[int, datetime]:
        """The listed kernels whose last visit failed, each with the first failure of that run."""
        states = sorted(self.kernels.items())
        return {key: state.failing_since for key, state in states if state.failing_since and state.is_listed}

    def of(self, kernel_id: int) -> KernelState:
        return self.kernels.setdefault(kernel_id, KernelState())
