"""Put fetches into the archive, and take replies back out of it for conditional requests."""

import hashlib
from datetime import timedelta

from pipeline.jobs.job import Job
from pipeline.jobs.schedule import Schedule
from schemas.clock import utc_now
from schemas.logs import Read
from sources.sol_execbench.api import Reply
from sources.sol_execbench.fetches import Fetch
from sources.sol_execbench.older_rows import is_date_limited
from sources.sol_execbench.saved import SavedReplies
from warehouse.archive.line_log import DamagedArchiveError


class Archiver:
    """A fetch that finds the very bytes of the last one is logged only once in `repeat_after`.

    Otherwise watching a kernel would add a line on every tick, for `rebuild` to replay for ever.
    """

    def __init__(self, job: Job, schedule: Schedule, repeat_after: timedelta) -> None:
        self._job = job
        self._schedule = schedule
        self._repeat_after = repeat_after

    def keep(self, fetch: Fetch, **fields: object) -> None:
        """`fields` go into the log's entry."""
        if not fetch.replies:
            return
        reads = [self._store(reply) for reply in fetch.replies]
        content = repr(([(read.location, read.document) for read in reads], fields))
        digest, now = hashlib.sha256(content.encode()).hexdigest()[:16], utc_now()
        last, logged_at = self._schedule.last_logged.get(fetch.subject, (None, now))
        if digest != last or not timedelta(0) <= now - logged_at < self._repeat_after:
            self._job.add([reply.records for reply in fetch.replies], reads=reads, **fields)
            self._schedule.last_logged[fetch.subject] = digest, now

    def cached(self, location: str) -> tuple[str, bytes] | None:
        if location not in self._schedule.etags:
            return None
        etag, document = self._schedule.etags[location]
        try:
            with self._job.archive.open(document) as stream:
                return etag, stream.read()
        except DamagedArchiveError:
            return None

    def _store(self, reply: Reply) -> Read:
        document = self._job.archive.store(reply.body)
        if reply.etag:
            self._schedule.etags[reply.location] = reply.etag, document
        return Read(
            document=document,
            adapter=SavedReplies.name,
            location=reply.location,
            read_at=reply.read_at,
            is_listing=reply.is_listing,
            is_date_limited=is_date_limited(reply),
        )
