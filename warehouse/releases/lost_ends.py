"""Whether the archive's logs have lost their ends. A release remembers how long they were.

Only a release of this very archive is evidence. Another collector's may have been left here as a cache.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from schemas.clock import utc_now
from schemas.logs import Entry, FeedBatch, JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.read_log import read_log_size
from warehouse.feed.log import batch_ids
from warehouse.releases.reader import PrivateCopy, open_copy

IF_INTENDED = "if you have gone back to an older archive on purpose, run `pipeline refresh`"

_TIME_IN_A_JOB_ID = slice(len("20261231T120000Z"))


def is_own(data_dir: DataDir, release: PrivateCopy) -> bool:
    """Whether the release has the job that last published in this archive, or was built from a part of the archive."""
    if (point := release.progress.point) and point.is_in(data_dir):
        return True
    line = LineLog(data_dir.feed_log, FeedBatch).last() or next(LineLog(data_dir.read_log, Entry).undamaged(), None)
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


def jobs_named_by(entries: Iterable[Entry]) -> set[str]:
    """Those that the journal must have. A merged entry names another collector's job, and a repair's names no job."""
    return {entry.job_id for entry in entries if (entry.reads or entry.note) and not entry.is_merged}


def journal_losses(data_dir: DataDir, release: PrivateCopy | None, in_read_log: set[str]) -> Iterator[str]:
    """What shows that the journal has lost lines, in words. `in_read_log` has the jobs that the read log names."""
    # A job's first line in the journal comes before all else that it logs, so the journal is read last.
    named = in_read_log | {batch.job_id for batch in LineLog(data_dir.feed_log, FeedBatch).undamaged()}
    had = max(release.progress.journal_offset, _noted_size(data_dir)) if release and is_own(data_dir, release) else 0
    journal = LineLog(data_dir.journal, JobRecord)
    commands = {job.job_id: job.command for job in journal.undamaged()}
    if journal.size() < had:
        yield f"it has {journal.size():,} bytes, but had {had:,} after the last job here; {IF_INTENDED}"

    # A repair has already reported the jobs that began before it. It could not clear one with a date in the future.
    repaired = max((job_id[_TIME_IN_A_JOB_ID] for job_id in commands if commands[job_id] == "repair"), default="")
    now = f"{utc_now():%Y%m%dT%H%M%SZ}"
    if lost := sorted(job_id for job_id in named - commands.keys() if repaired < job_id[_TIME_IN_A_JOB_ID] <= now):
        yield f"it lacks {len(lost):,} of the jobs that the other logs name, the last of them {lost[-1]}"


def _noted_size(data_dir: DataDir) -> int:
    with suppress(OSError, ValueError):
        return int(data_dir.journal_size.read_bytes())
    return 0
