"""A snapshot is the read log (the archive's list of what was read) from its start up to some record.

Its name is a hash chained over those records. People cite these names, so what goes into the hash must never change.
"""

import hashlib
import sys
from typing import NamedTuple

import orjson

from schemas.errors import PipelineError
from schemas.logs import FeedBatch, JobRecord, LogRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.points import Point, end_of, mark_at

_DIGITS = 16


class Snapshot(NamedTuple):
    name: str = "0" * _DIGITS
    log_offset: int = 0  # Where the snapshot ends in the read log.


def snapshot_through(log: LineLog[LogRecord], offset: int, earlier: Snapshot) -> Snapshot:
    """The snapshot that ends with the log record at `offset`. Hashing resumes from the `earlier` snapshot."""
    name = earlier.name
    for _, log_record in log.read(earlier.log_offset, until=offset + 1):
        name = _chained(name, log_record)
    return Snapshot(name, log.end_of(offset))


def find_snapshot(log: LineLog[LogRecord], wanted: str) -> Snapshot | None:
    """The snapshot with this name. None if the log never had its reads, or has lost any of them."""
    name = Snapshot().name
    if name == wanted:
        return Snapshot()
    for offset, log_record in log.read():
        if (name := _chained(name, log_record)) == wanted:
            return Snapshot(name, log.end_of(offset))
    return None


def point_of_snapshot(data_dir: DataDir, name: str) -> Point:
    """Where the snapshot ends in the read log, and where the logs of jobs and events ended when it was published."""
    jobs = [(offset, job) for offset, job in LineLog(data_dir.journal, JobRecord).scan() if job]
    batches = list(LineLog(data_dir.feed_log, FeedBatch).read())
    publisher = next((job.job_id for _, job in jobs if job.snapshot == name), None)
    if (snapshot := find_snapshot(LineLog(data_dir.read_log, LogRecord), name)) is None:
        if publisher is not None:
            raise PipelineError(
                f"snapshot {name} cannot be built again, since the archive has lost part of it. What a repair lost is "
                f"listed in {data_dir.damaged}; an older backup may still have all of it"
            )
        raise PipelineError(
            f"the archive in {data_dir.root} has no snapshot {name}. The view ingest_runs lists this collector's own"
        )
    # The log of jobs lacks the snapshot's name if the job was killed as it ended, or was run by an older version.
    publisher = publisher or next((batch.job_id for _, batch in batches if batch.log_offset >= snapshot.log_offset), "")

    last_line = max((offset for offset, job in jobs if job.job_id == publisher), default=sys.maxsize)
    later = {job.job_id for offset, job in jobs if offset > last_line}
    feed_end = next((offset for offset, batch in batches if batch.job_id in later), end_of(data_dir.feed_log).offset)
    journal_end = min(last_line + 1, end_of(data_dir.journal).offset)
    return Point(*map(mark_at, data_dir.logs(), (snapshot.log_offset, journal_end, feed_end)))


def _chained(name: str, log_record: LogRecord) -> str:
    """The snapshot's name after one more log record. File offsets are not hashed: a repair may change them."""
    reads = [[read.document, read.read_at.isoformat()] for read in log_record.reads]
    note = log_record.note and [log_record.note.submission_id, log_record.note.kind, log_record.note.text]
    text = orjson.dumps([name, log_record.job_id, log_record.logged_at.isoformat(), reads, note])
    return hashlib.sha256(text).hexdigest()[:_DIGITS]
