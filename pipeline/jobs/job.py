"""The state of a running job: its journal record, the archive, and the facts that it has added so far."""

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
        """Append a `LogRecord` with these fields to the read log, and add its facts. Store its documents first."""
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
