"""The state of a running job: its record in the log of jobs, the archive, and the fact rows that it has added."""

from collections.abc import Callable, Iterable

from pipeline import log
from pipeline.normalize.findings import Findings
from pipeline.normalize.replay import NewFacts
from schemas.clock import utc_now
from schemas.logs import JobRecord, LogRecord
from schemas.records import Record
from schemas.summary import Summary
from warehouse.archive.layout import DataDir
from warehouse.archive.packs import Archive
from warehouse.known_state import KnownState


class Job:
    def __init__(self, data_dir: DataDir, record: JobRecord, archive: Archive, facts: NewFacts) -> None:
        self.data_dir = data_dir
        self.record = record
        self.archive = archive
        self.facts = facts
        self.remarks: list[str] = []  # For the summary that the command prints.
        self.after_publishing: list[Callable[[], None]] = []

    @property
    def known(self) -> KnownState:
        return self.facts.known

    def add(self, parsed: Iterable[Iterable[Record]] | None = None, **fields: object) -> Findings:
        """Append a `LogRecord` with these fields to the archive's log of reads, and add the fact rows that it gives.

        The replies or files that the log record refers to must already be stored in the archive.
        """
        log_record = LogRecord.model_validate({"job_id": self.record.job_id, "logged_at": utc_now(), **fields})
        return self.facts.add(self.archive.commit(log_record), log_record, parsed)

    def fail(self, message: str) -> None:
        """Report a part of the work that failed, while the rest goes on."""
        log.error(message)
        self.record.failures += 1
        self.record.message = self.record.message or message

    def summary(self) -> Summary:
        """Call this only after the job has ended."""
        return self.record.summary("\n".join(self.remarks) or None)
