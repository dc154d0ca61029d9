"""Put the API's replies into the archive, and read them back for requests that send an ETag."""

import hashlib
from collections.abc import Iterable
from datetime import timedelta

from pipeline import log
from pipeline.jobs.job import Job
from pipeline.jobs.schedule import Schedule
from pipeline.normalize.findings import Findings
from schemas.api import Collection, Kernel
from schemas.clock import CLOCK_TOLERANCE, utc_now
from schemas.logs import Read
from sources.sol_execbench.api import Reply
from sources.sol_execbench.fetches import Fetch
from sources.sol_execbench.older_rows import is_date_limited
from sources.sol_execbench.saved import SavedReplies
from warehouse.archive.line_log import DamagedArchiveError

_OLDEST_COPY_S = 365 * 86400


def spell_clock_offset(offset_s: int) -> str:
    """The API's clock minus ours, as words about our clock: 3600 gives "1:00:00 behind"."""
    return f"{timedelta(seconds=abs(offset_s))} {'behind' if offset_s > 0 else 'ahead of'}"


def cache_age_s(replies: Iterable[Reply]) -> int:
    """How long a cache had kept the oldest reply. Definitions and collections hardly change, so they do not count."""
    changing = (reply for reply in replies if not any(isinstance(each, Kernel | Collection) for each in reply.records))
    return max((reply.age_s for reply in changing), default=0)


class Archiver:
    """Stores the replies of each fetch (a set of related requests), and writes one log record for the fetch.

    A fetch that gets the same bytes as last time is logged only once per `repeat_after`. Otherwise a kernel that is
    read by every `ingest` would add a log record each time, and every `rebuild` would have to process them all.
    """

    def __init__(self, job: Job, schedule: Schedule, repeat_after: timedelta) -> None:
        self._job = job
        self._schedule = schedule
        self._repeat_after = repeat_after
        self._clock_offset_s: int | None = None

    def keep(self, fetch: Fetch, **fields: object) -> Findings:
        """Archive the fetch and add its rows to the job's warehouse. `fields` are extra fields for its `LogRecord`."""
        if not fetch.replies:
            return Findings()
        if self._clock_offset_s is None:
            self._check_clock(fetch.replies[0])
        reads = [self._store(reply) for reply in fetch.replies]
        fields["is_signed_in"] = any(reply.is_signed_in for reply in fetch.replies)
        fields["absent_boards" if fetch.scope == "kernel" else "absent_collection_boards"] = list(fetch.absent_boards)
        content = repr(([(read.location, read.document) for read in reads], fields))
        digest, now = hashlib.sha256(content.encode()).hexdigest()[:16], utc_now()
        last, logged_at = self._schedule.last_logged.pop(fetch.subject, (None, now))
        findings = Findings()
        if digest != last or not timedelta(0) <= now - logged_at < self._repeat_after:
            records, logged_at = [reply.records for reply in fetch.replies], now
            findings = self._job.add(records, reads=reads, clock_offset_s=self._clock_offset_s, **fields)
        # If a reply looked wrong, was mostly invalid or came from a cache, do not remember the fetch's digest. The next
        # fetch is then logged even if its bytes are the same.
        if not (findings.unusable or findings.has_suspect_reply or any(read.age_s for read in reads)):
            self._schedule.last_logged[fetch.subject] = digest, logged_at
        return findings

    def cached(self, location: str) -> tuple[str, bytes] | None:
        if location not in self._schedule.etags:
            return None
        etag, document = self._schedule.etags[location]
        try:
            with self._job.archive.open(document) as stream:
                return etag, stream.read()
        except DamagedArchiveError:
            return None

    def _check_clock(self, reply: Reply) -> None:
        if reply.served_at is None:
            return
        # `difference` is negative if our clock is ahead, but also if a cache served an old reply with its original Date
        # header. So the Age header is allowed for: with an Age of 300 s, -400 s counts as -100 s, and -200 s as 0.
        difference = (reply.served_at - reply.read_at).total_seconds()
        offset = round(difference - min(0, max(difference, -reply.age_s)))
        self._clock_offset_s = offset if abs(offset) > CLOCK_TOLERANCE.total_seconds() else 0
        self._job.record.clock_offset_s = self._clock_offset_s
        if self._clock_offset_s:
            log.warning(
                f"this machine's clock is {spell_clock_offset(offset)} the Date of the API's reply, so reads are dated "
                "by the API's clock"
            )

    def _store(self, reply: Reply) -> Read:
        document = self._job.archive.store(reply.body)
        if reply.etag and not is_date_limited(reply):  # A URL with a date filter is seldom requested twice.
            self._schedule.etags[reply.location] = reply.etag, document
        return Read(
            document=document,
            adapter=SavedReplies.name,
            location=reply.location,
            read_at=reply.read_at,
            is_listing=reply.is_listing,
            is_date_limited=is_date_limited(reply),
            age_s=min(reply.age_s, _OLDEST_COPY_S),
        )
