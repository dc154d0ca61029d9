"""Put visits into the archive, and take replies back out of it for conditional requests."""

import hashlib
from datetime import timedelta

from pipeline.jobs.job import Job
from pipeline.jobs.schedule import Schedule
from schemas.clock import utc_now
from schemas.logs import Read
from sources.sol_execbench.saved import SavedReplies
from sources.sol_execbench.visits import Visit
from warehouse.archive.line_log import DamagedArchiveError


class Recorder:
    """A visit that finds the very bytes of the last one is logged only once in `repeat_after`.

    Otherwise watching a kernel would add a line on every tick, for `rebuild` to replay for ever.
    """

    def __init__(self, job: Job, schedule: Schedule, repeat_after: timedelta) -> None:
        self._job = job
        self._schedule = schedule
        self._repeat_after = repeat_after

    def record(self, visit: Visit, **fields: object) -> None:
        """`fields` go into the log's entry."""
        if not visit.replies:
            return
        update, reads = self._job.update, []
        for reply in visit.replies:
            document = update.archive.store(reply.body)
            reads.append(
                Read(
                    document=document,
                    adapter=SavedReplies.name,
                    location=reply.location,
                    read_at=reply.read_at,
                    is_listing=reply.is_listing,
                )
            )
            if reply.etag:
                self._schedule.etags[reply.location] = reply.etag, document
        content = repr(([(read.location, read.document) for read in reads], fields))
        fingerprint, now = hashlib.sha256(content.encode()).hexdigest()[:16], utc_now()
        last, logged_at = self._schedule.last_logged.get(visit.subject, (None, now))
        if fingerprint != last or not timedelta(0) <= now - logged_at < self._repeat_after:
            update.take(self._job.entry(reads=reads, **fields), [reply.records for reply in visit.replies])
            self._schedule.last_logged[visit.subject] = fingerprint, now

    def cached(self, location: str) -> tuple[str, bytes] | None:
        if location not in self._schedule.etags:
            return None
        etag, document = self._schedule.etags[location]
        try:
            with self._job.update.archive.open(document) as stream:
                return etag, stream.read()
        except DamagedArchiveError:
            return None
