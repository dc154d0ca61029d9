"""Copy the archive of another collector (a machine that runs jobs) into ours, keeping its read times.

An archive holds documents (raw replies and files) and log records of when each was read. We never change theirs.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from pipeline.jobs.job import Job
from pipeline.jobs.progress import tracked
from pipeline.normalize.parsed import archived_document
from pipeline.normalize.read_order import placed, read_order
from schemas.api import Submission
from schemas.clock import utc_now
from schemas.errors import BadDocumentError, PipelineError, UsageError
from schemas.logs import LogRecord, Read
from schemas.records import Dated, Record, RepublishedRun, SubmissionDetail
from sources.registry import adapter_named
from sources.sol_execbench.private_rows import without_private_rows
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir, collector_at, is_in_demo
from warehouse.archive.line_log import DamagedArchiveError
from warehouse.archive.packs import Archive


def mergeable(folder: Path, into: DataDir) -> DataDir:
    """Raise unless the folder can be merged. Call this before the job starts, so that a refusal writes nothing."""
    other = collector_at(folder)
    if other is None:
        raise PipelineError(f"{folder} is neither a data directory nor an archive (a folder with FORMAT and packs)")
    if is_in_demo(other.read_log):
        raise UsageError(f"{folder} holds the demo's synthetic data, which never enters a real warehouse")
    if other.archive.resolve() == into.archive.resolve():
        raise UsageError(f"{folder} is this very data directory; name another collector's")
    archive_format(other)
    return other


def merge(job: Job, other: DataDir, *, include_private: bool) -> None:
    theirs = Archive(other)
    slots = read_order(_read_and_index(theirs), now=utc_now())

    def their_log_records() -> Iterator[LogRecord]:
        return (placed(theirs.log.at(offset), slot) for offset, slot in slots)

    # A log record that was merged without its private rows is merged again if they are now wanted.
    ours = (log_record for _, log_record in job.archive.log.read())
    unmatched = Counter(_identity(log_record, by_original=not include_private) for log_record in ours)
    copier = _Copier(theirs, job.archive, include_private)
    counts = Counter[str]()
    # A later read may show that a row is private, so inspect every log record before copying any.
    for log_record in their_log_records():
        with suppress(BadDocumentError, DamagedArchiveError):  # The next loop reports the error.
            copier.inspect(log_record)
    notices = [] if include_private else copier.privacy_notices
    for log_record in chain(tracked(their_log_records(), len(slots), "Merging"), notices):
        identity = _identity(log_record, by_original=not include_private)
        try:
            copier.inspect(log_record)
            if unmatched[identity]:
                unmatched[identity] -= 1
                counts["held"] += 1
            elif copy := copier.copy(log_record):
                job.facts.add(job.archive.commit(copy), copy)
                counts["merged"] += 1
        except (BadDocumentError, DamagedArchiveError) as error:
            job.archive.rollback()
            job.fail(f"left out what {other.root} read at {log_record.logged_at:%Y-%m-%d %H:%M:%S}: {error}")
    job.remarks.append(f"Log records: {counts['merged']:,} merged, {counts['held']:,} held already.")
    if copier.private_ids and not include_private:
        count = len(copier.private_ids)
        job.remarks.append(f"Left out {count:,} private submissions, and their notes; --include-private takes them.")
        if hidden := copier.private_ids & {key for notice in notices for key in notice.made_private}:
            job.remarks.append(f"{len(hidden):,} of them were public once: what was read then is kept, but not shared.")


def _read_and_index(archive: Archive) -> Iterable[tuple[int, LogRecord]]:
    """Read the log, and index each record's documents on the way, so that they can be opened later."""
    for offset, log_record in archive.log.read():
        archive.learn(log_record.stored)
        yield offset, log_record


def _identity(log_record: LogRecord, by_original: bool) -> int:
    """A hash that identifies the log record in any archive. `by_original` ignores the removal of private rows."""
    reads = [(read.location, (by_original and read.redacted_from) or read.document) for read in log_record.reads]
    return hash(
        (log_record.job_id, log_record.note and log_record.note.model_dump_json(), *reads, *log_record.made_private)
    )


class _Copier:
    """Copies the documents of log records, leaving out private data unless `include_private` is set."""

    def __init__(self, theirs: Archive, ours: Archive, include_private: bool) -> None:
        self.private_ids: set[int] = set()  # The submissions that are private as of the last `inspect`.
        self.privacy_notices: list[LogRecord] = []  # Each names public submissions that were found to be private.
        self._public_ids: set[int] = set()
        self._theirs = theirs
        self._ours = ours
        self._include_private = include_private
        self._inspected: set[str] = set()

    def inspect(self, log_record: LogRecord) -> None:
        """Note which submissions are private. An unreadable document raises: copying it would break our rebuilds."""
        for read in log_record.reads:
            if read.document not in self._inspected:
                self._note_privacy(log_record, list(_submissions(_records(self._theirs, read))))
                self._inspected.add(read.document)

    def copy(self, log_record: LogRecord) -> LogRecord | None:
        """Store the documents and return the log record for our archive, or None if it is to be left out."""
        is_private_note = log_record.note and log_record.note.submission_id in self.private_ids
        if (is_private_note or _was_read_with_token(log_record)) and not self._include_private:
            return None
        if log_record.has_lost_reads:  # This marks a loss of data in their archive, which does not affect ours.
            return None
        reads = [copy for read in log_record.reads if (copy := self._copy_read(read))]
        if len(reads) < len(log_record.reads):
            self._ours.rollback()
            return None
        return log_record.model_copy(update={"reads": reads, "is_merged": True})

    def _note_privacy(self, log_record: LogRecord, rows: list[Submission]) -> None:
        private, public = ({row.id for row in rows if row.is_private is flag} for flag in (True, False))
        if hidden := sorted(private & self._public_ids):
            self.privacy_notices.append(
                LogRecord(job_id=log_record.job_id, logged_at=log_record.logged_at, made_private=hidden)
            )
        # Only a read from the API shows that a row is public again. A loaded file may predate the row's going private.
        if log_record.origin == "live":
            self.private_ids -= public
        self.private_ids |= private
        self._public_ids -= private
        self._public_ids |= public

    def _copy_read(self, read: Read) -> Read | None:
        public = None
        if not self._include_private and not adapter_named(read.adapter).source.is_republisher:
            public = without_private_rows(archived_document(self._theirs, read.document))
        if public is None:
            with self._theirs.open(read.document) as stream:
                self._ours.store_stream(stream)
            return read
        copy = read.model_copy(update={"document": self._ours.store(public), "redacted_from": read.document})
        try:
            dates = [record.read_at for record in _records(self._ours, copy) if isinstance(record, Dated)]
        except BadDocumentError:  # Without its private rows, the document no longer parses as a reply.
            return None
        return copy.model_copy(update={"dates": dates if read.dates else []}) if public else None


def _was_read_with_token(log_record: LogRecord) -> bool:
    """Older archives lack `is_signed_in`, so also go by the URL: requests for one submission always sent the token."""
    is_single = log_record.origin == "live" and any(
        re.search(r"/submissions/\d+$", read.location) for read in log_record.reads
    )
    return log_record.is_signed_in is True or is_single


def _records(archive: Archive, read: Read) -> Iterable[Record]:
    return adapter_named(read.adapter).parse(archived_document(archive, read.document))


def _submissions(records: Iterable[Record]) -> Iterable[Submission]:
    for record in records:
        if isinstance(record, SubmissionDetail | RepublishedRun):
            yield record.submission
        elif isinstance(record, Submission):
            yield record
