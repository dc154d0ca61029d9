"""Handle lost reads: replies and files that a repair, or a restored backup, took out of the archive's read log."""

from pipeline import log
from pipeline.jobs.schedule import Schedule
from schemas.clock import utc_now
from schemas.logs import FeedBatch, JobRecord, LogRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.read_log import check_read_log, read_log_size
from warehouse.feed.log import batch_ids, mend_log
from warehouse.releases.lost_ends import has_lost_events, has_lost_reads
from warehouse.releases.reader import PrivateCopy


def recover_from_losses(data_dir: DataDir, release: PrivateCopy | None, job: JobRecord) -> bool:
    """Handle an archive that has become shorter, as after a restore. Returns whether lost reads were recorded.

    If the read log is shorter than when `release` (the published warehouse) was built, every job but `rebuild` and
    `repair` raises an error, since the operator may still have a newer backup.
    """
    feed = LineLog(data_dir.feed_log, FeedBatch)
    if release:
        is_short = has_lost_reads(data_dir, release)
        if is_short and job.command != "rebuild" and not data_dir.repair_mark.exists():
            check_read_log(data_dir, release.progress.log_offset)
        lacks_batches = is_short and max(batch_ids(release.path).values(), default=-1) >= feed.size()
        if lacks_batches or has_lost_events(data_dir, release):
            log.warning(f"{feed.path} lacked events that were published, and got them back from the release")
            mend_log(feed, release.path)
    if (batch := feed.last()) and batch.log_offset > read_log_size(data_dir):
        note_lost_reads(data_dir, job.job_id)
        return True
    return False


def note_lost_reads(data_dir: DataDir, job_id: str) -> None:
    """Record the loss in the read log, so that every later build knows of it, and schedule everything to be read."""
    Archive(data_dir).log.append(LogRecord(job_id=job_id, logged_at=utc_now(), has_lost_reads=True))
    # Every kernel becomes due, since a damaged line cannot be trusted to say which kernel it was about.
    schedule = Schedule.read(data_dir)
    for state in schedule.kernels.values():
        state.fully_read_at = None
    schedule.owed_collections.add(None)
    schedule.last_logged.clear()
    schedule.cases_asked.clear()
    schedule.backfill = None
    schedule.write(data_dir)
