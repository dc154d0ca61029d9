"""Put the log records (the lines of the archive's list of reads) in their true order, correcting wrong clocks.

Records that were not merged from another archive happened in the order of the log, whatever the clock said. Where their
times disagree with that order, the less credible times are moved. For example, a log has the times 10:00, 15:00 and
10:30, and the server's clock confirmed only 10:30. The second log record is then moved to just before 10:30.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from schemas.clock import INSTANT
from schemas.logs import LogRecord, Read


class Credibility(IntEnum):
    OUR_CLOCK = 0
    SERVER_CLOCK = 1
    BOTH_CLOCKS = 2


class Stamp(NamedTuple):
    """When a log record was written, by the server's clock if the job saw it, and otherwise by ours."""

    at: datetime
    credibility: Credibility
    job_id: str

    @classmethod
    def of(cls, log_record: LogRecord) -> "Stamp":
        by_offset = {None: Credibility.OUR_CLOCK, 0: Credibility.BOTH_CLOCKS}
        credibility = by_offset.get(log_record.clock_offset_s, Credibility.SERVER_CLOCK)
        return cls(log_record.logged_at + _offset(log_record), credibility, log_record.job_id)


class Slot(NamedTuple):
    """`at` is a log record's corrected time. Its reads must lie between `floor`, the previous job's end, and `at`."""

    at: datetime
    job_id: str
    floor: datetime = datetime.min


def read_order(log: Iterable[tuple[int, LogRecord]], now: datetime | None = None) -> list[tuple[int, Slot]]:
    """The offset and slot of each log record, in the order in which they happened.

    If `now` is given, a log record that is dated after `now` is taken to have had a wrong clock, unless it was merged.
    """
    own, merged = {}, {}
    for offset, log_record in log:
        if log_record.is_merged:
            merged[offset] = Slot(log_record.logged_at, log_record.job_id)
        else:
            own[offset] = Stamp.of(log_record)
    end = [Stamp(now, Credibility.BOTH_CLOCKS, "")] if now else []
    slots = dict(zip(own, _slots([*own.values(), *end]), strict=False))
    return sorted((slots | merged).items(), key=lambda item: (item[1].at, item[1].job_id))


def placed(log_record: LogRecord, slot: Slot) -> LogRecord:
    """Copy the log record with its times moved into the slot. A file keeps its date, which is not from our clock."""
    reads = log_record.reads
    if log_record.origin == "live":
        moments = (min(max(moment, slot.floor + INSTANT), slot.at) for moment in read_times(log_record))
        reads = [_at(read, moment) for read, moment in zip(reads, moments, strict=True)]
    return log_record.model_copy(update={"logged_at": slot.at, "reads": reads, "clock_offset_s": None})


def read_times(log_record: LogRecord) -> list[datetime]:
    return [read.read_at + _offset(log_record) for read in log_record.reads if log_record.origin == "live"]


def _slots(stamps: Sequence[Stamp]) -> list[Slot]:
    times: list[datetime] = []
    for index, stamp in enumerate(stamps):
        first = bisect_left(times, stamp.at)
        if first < index and _was_ahead(stamps[first:index], stamp, times, first):
            times[first:] = [stamp.at - (index - earlier) * INSTANT for earlier in range(first, index)]
        times.append(max(stamp.at, times[-1] + INSTANT) if times else stamp.at)
    slots: list[Slot] = []
    for stamp, at in zip(stamps, times, strict=True):
        last = slots[-1] if slots else Slot(datetime.min, "")
        floor = last.floor if stamp.job_id == last.job_id else last.at
        slots.append(Slot(max(at, last.at + INSTANT), stamp.job_id, floor))
    return slots


def _was_ahead(later: Sequence[Stamp], stamp: Stamp, times: Sequence[datetime], first: int) -> bool:
    """Decide which clock was wrong when the log's times step backwards at `stamp`.

    `later` has the log records that precede `stamp` in the log but have later times. True means that their clock was
    ahead, and False that the clock of `stamp` is behind.
    """
    theirs = max(other.credibility for other in later)
    if theirs != stamp.credibility:
        return theirs < stamp.credibility
    # Both are equally credible. Blame `later` if the times jumped forward into it at least as far as they now go back.
    return first > 0 and times[first] - times[first - 1] >= times[-1] - stamp.at


def _offset(log_record: LogRecord) -> timedelta:
    return timedelta(seconds=log_record.clock_offset_s or 0)


def _at(read: Read, moment: datetime) -> Read:
    return read if moment == read.read_at else read.model_copy(update={"read_at": moment})
