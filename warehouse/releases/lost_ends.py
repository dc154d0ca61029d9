"""Whether the archive's logs have lost their ends. A release remembers how long they were.

Only a release of this very archive is evidence. Another collector's may have been left here as a cache.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from schemas.clock import utc_now
from schemas.logs import FeedBatch, JobRecord, LogRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.read_log import read_log_size
from warehouse.feed.log import batch_ids
from warehouse.releases.reader import PrivateCopy, open_copy

IF_INTENDED = (
    "if you put back an older archive, run `pipeline rebuild` on the collector, or `pipeline refresh` in a clone"
)

_TIME_IN_A_JOB_ID = slice(len("20261231T120000Z"))


def is_own(data_dir: DataDir, release: PrivateCopy) -> bool:
    """Whether the release was built from this archive, as it is now or as it was before it lost something."""
    if (point := release.progress.point) and point.is_in(data_dir):
        return True
    # Then the release must know the job of the feed's last batch or, if there is no feed, that of the first read.
    line = LineLog(data_dir.feed_log, FeedBatch).last() or next(LineLog(data_dir.read_log, LogRecord).undamaged(), None)
    if line is None:  # Nothing is left to tell by.
        return True
    with open_copy(release.path) as connection:
        return bool(connection.execute("from ingest_runs where job_id = ?", [line.job_id]).fetchall())


def has_lost_reads(data_dir: DataDir, release: PrivateCopy) -> bool:
    return read_log_size(data_dir) < release.progress.log_offset and is_own(data_dir, release)


def has_lost_events(data_dir: DataDir, release: PrivateCopy) -> bool:
    """Whether the feed's log lacks the batch of a job that the journal has. A job that was discarded is in neither."""
    if (point := release.progress.point) and point.feed.is_in(data_dir.feed_log):
        return False
    size = LineLog(data_dir.feed_log, FeedBatch).size()
    missing = {job_id for job_id, offset in batch_ids(release.path).items() if offset >= size}
    return bool(missing) and any(job.job_id in missing for job in LineLog(data_dir.journal, JobRecord).undamaged())


def jobs_named_by(log_records: Iterable[LogRecord]) -> set[str]:
    """Those that the journal must have. A merged entry names another collector's job, and a repair's names no job."""
    return {
        log_record.job_id
        for log_record in log_records
        if (log_record.reads or log_record.note) and not log_record.is_merged
    }


def journal_losses(data_dir: DataDir, release: PrivateCopy | None, named: set[str]) -> Iterator[str]:
    """What shows that the journal has lost lines, in words.

    `named` has the jobs that the read log names. Take them first: a running job writes to the journal before that log.
    """
    had = max(release.progress.journal_offset, _noted_size(data_dir)) if release and is_own(data_dir, release) else 0
    journal = LineLog(data_dir.journal, JobRecord)
    commands = {job.job_id: job.command for job in journal.undamaged()}
    if journal.size() < had:
        yield f"it has {journal.size():,} bytes, but had {had:,} after the last job here; {IF_INTENDED}"

    # A repair has already reported the missing jobs that began before it. A job that a wrong clock dated in the future
    # is left out until then, since no repair would come after it and the fault would never go away.
    repaired = max((job_id[_TIME_IN_A_JOB_ID] for job_id in commands if commands[job_id] == "repair"), default="")
    now = f"{utc_now():%Y%m%dT%H%M%SZ}"
    if lost := sorted(job_id for job_id in named - commands.keys() if repaired < job_id[_TIME_IN_A_JOB_ID] <= now):
        yield f"it lacks {len(lost):,} of the jobs that the read log names, the last of them {lost[-1]}"


def _noted_size(data_dir: DataDir) -> int:
    with suppress(OSError, ValueError):
        return int(data_dir.journal_size.read_bytes())
    return 0
