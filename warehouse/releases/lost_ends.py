"""Detect that a log of the archive has lost its last lines, by comparing it with the length that a release recorded.

A release is a published warehouse file. It is evidence only if it was built from this archive, since a release of
another archive may have been left here as a cache. The logs list reads, jobs (the journal) and news (the feed).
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
    # The logs lack the lines at which the release stopped, so compare job ids. A release of this archive knows the job
    # that wrote the feed's last batch or, if there is no feed, the first log record.
    line = LineLog(data_dir.feed_log, FeedBatch).last() or next(LineLog(data_dir.read_log, LogRecord).undamaged(), None)
    if line is None:  # Neither log has a sound line to compare.
        return True
    with open_copy(release.path) as connection:
        return bool(connection.execute("from ingest_runs where job_id = ?", [line.job_id]).fetchall())


def has_lost_reads(data_dir: DataDir, release: PrivateCopy) -> bool:
    return read_log_size(data_dir) < release.progress.log_offset and is_own(data_dir, release)


def has_lost_events(data_dir: DataDir, release: PrivateCopy) -> bool:
    """Whether the feed's log has lost a batch of events that the release has.

    A batch counts as lost only if the journal still has its job. If both logs lack the job, it was undone on purpose,
    for example by checking out an older commit of the archive.
    """
    if (point := release.progress.point) and point.feed.is_in(data_dir.feed_log):
        return False
    size = LineLog(data_dir.feed_log, FeedBatch).size()
    missing = {job_id for job_id, offset in batch_ids(release.path).items() if offset >= size}
    return bool(missing) and any(job.job_id in missing for job in LineLog(data_dir.journal, JobRecord).undamaged())


def jobs_named_by(log_records: Iterable[LogRecord]) -> set[str]:
    """The ids of the jobs that wrote these lines of the read log, which the journal must therefore have.

    Lines merged from another archive are skipped, since their jobs ran elsewhere. So is the line that a repair adds,
    which has neither reads nor a note on a submission.
    """
    return {
        log_record.job_id
        for log_record in log_records
        if (log_record.reads or log_record.note) and not log_record.is_merged
    }


def journal_losses(data_dir: DataDir, release: PrivateCopy | None, named: set[str]) -> Iterator[str]:
    """Yield a message for each sign that the journal has lost lines.

    `named` has the job ids from the read log. Collect them before this call: a running job writes to the journal first,
    so the journal is then sure to have them all.
    """
    had = max(release.progress.journal_offset, _noted_size(data_dir)) if release and is_own(data_dir, release) else 0
    journal = LineLog(data_dir.journal, JobRecord)
    commands = {job.job_id: job.command for job in journal.undamaged()}
    if journal.size() < had:
        yield f"it has {journal.size():,} bytes, but had {had:,} after the last job here; {IF_INTENDED}"

    # Skip the missing jobs that began before the last repair, which has already reported them. Also skip a job that a
    # wrong clock dated in the future: no repair could come after it, so nothing would clear the fault.
    repaired = max((job_id[_TIME_IN_A_JOB_ID] for job_id in commands if commands[job_id] == "repair"), default="")
    now = f"{utc_now():%Y%m%dT%H%M%SZ}"
    if lost := sorted(job_id for job_id in named - commands.keys() if repaired < job_id[_TIME_IN_A_JOB_ID] <= now):
        yield f"it lacks {len(lost):,} of the jobs that the read log names, the last of them {lost[-1]}"


def _noted_size(data_dir: DataDir) -> int:
    with suppress(OSError, ValueError):
        return int(data_dir.journal_size.read_bytes())
    return 0
