"""Turn log records (lines of the archive's read log) into facts (rows of the warehouse's base tables).

A log record lists reads, each of one API reply (a live read) or one file. New reads and rebuilds both use this code, so
they cannot disagree. Everything in a file is kept, since files arrive in any order. Live reads arrive in order, so a
live read adds nothing if it repeats the latest read of the same submission or board, or is older than that read.
"""

from collections import Counter
from collections.abc import Iterable

from pydantic import ValidationError

from pipeline import log
from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from pipeline.normalize.findings import Findings
from pipeline.normalize.lost_fields import LostFields
from pipeline.normalize.parsed import CachedRecords
from pipeline.normalize.subjects import SubjectHistory
from pipeline.normalize.submissions import SubmissionHistory
from schemas.api import Collection, Kernel, KernelSummary, Submission
from schemas.logs import LogRecord
from schemas.records import (
    CollectionBoard,
    CollectionList,
    Dated,
    Drift,
    Json,
    KernelBoard,
    KernelList,
    Record,
    Rejected,
    RepublishedDefinition,
    RepublishedRun,
    Skipped,
    SubmissionDetail,
)
from schemas.validation import explain
from warehouse.known_state import KnownState
from warehouse.loading import BulkLoader


class Normalizer:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self.has_news = False  # Whether the last log record added a fact.
        self.without_mode = 0  # How many submissions did not say whether they are public.
        self.unknown_types: Counter[str] = Counter()  # Submissions that are kept, but cannot be ranked.
        self.skipped: Counter[str] = Counter()
        self._known = known
        self._loader = loader
        self._submissions = SubmissionHistory(known, loader)
        self._lost_fields = LostFields(known, loader)
        self._subjects = SubjectHistory(known, loader)

    def apply(self, offset: int, log_record: LogRecord, parsed: Iterable[Iterable[Record]]) -> Findings:
        """Add the facts of the log record at `offset` in the read log. `parsed` has the records of each read."""
        self.has_news, self._subjects.findings, self._submissions.listed_from = False, Findings(), None
        last_page = max((index for index, read in enumerate(log_record.reads) if read.is_listing), default=None)
        for index, records in enumerate(parsed):
            # Offset plus index is a unique id, because each read takes more than one byte of the log.
            read = CurrentRead(offset + index, self._next_sequence(), log_record, log_record.reads[index])
            if isinstance(records, CachedRecords):
                read.cache = records.cache
            if log_record.reads[index].dates:
                self._apply_parts(read, records)
                continue
            for record in self._lost_fields.checked(read, list(records)) if read.is_live else records:
                self._apply_record(read, record)
            if index == last_page:
                self._submissions.close_listing(read)
            for subject in rows.absent_subjects(log_record) if index == len(log_record.reads) - 1 else ():
                self._subjects.absent_board(read, subject)
            self._finish(read)
        if log_record.note:
            self.has_news = True
            self._loader.add(
                "notes", log_record.note.model_dump() | {"note_id": offset, "noted_at": log_record.logged_at}
            )
        if log_record.has_lost_reads:
            self.has_news, self._known.lost_at = True, log_record.logged_at
            self._loader.add("losses", {"lost_at": log_record.logged_at})
        for submission_id in log_record.made_private:
            self.has_news = True
            self._loader.add("made_private", {"submission_id": submission_id, "noted_at": log_record.logged_at})
        return self._subjects.findings

    def _apply_parts(self, file: CurrentRead, records: Iterable[Record]) -> None:
        """Apply a file that bundles several replies. A `Dated` record marks the start of each reply."""
        index, part = 0, None
        for record in records:
            if isinstance(record, Dated):
                self._finish(part)
                index, part = index + 1, file.part(index, self._next_sequence())
            elif part:
                self._apply_record(part, record)
        self._finish(part)

    def _next_sequence(self) -> int:
        self._known.sequence += 1
        return self._known.sequence

    def _finish(self, read: CurrentRead | None) -> None:
        if read and read.has_news:
            self.has_news = True
            self._loader.add("reads", read.row())
        if read and not read.is_live:
            self._known.files.observe(read.row())

    def _apply_record(self, read: CurrentRead, record: Record) -> None:
        if not isinstance(record, Drift | CollectionList):
            self._subjects.findings.count(read, 1)
        match record:
            case Submission():
                self._submission(read, record, is_abridged=False)
            case SubmissionDetail():
                self._submission(read, record.submission, is_abridged=True)
            case RepublishedRun():
                if read.wants(record.submission):
                    self._submissions.republished(read, record)
            case KernelBoard() | CollectionBoard():
                self._subjects.findings.count(read, len(record.rows))
                self._subjects.board(read, record, self._submissions.listed_from)
            case Kernel() | RepublishedDefinition():
                self._definition(read, record)
            case KernelSummary():
                self._subjects.kernel(read, record)
            case KernelList():
                self._subjects.id_list(read, "kernel list", record.ids)
            case CollectionList():
                self._subjects.id_list(read, "collection list", record.ids)
            case Collection():
                self._subjects.collection(read, record)
            case Rejected():
                self._submissions.rejected(read, record)
                self._quarantine(read, record)
            case Drift():
                row = {"subject": record.subject, "field": record.field}
                if self._add_if_new(read, "drift", row, record.field, is_private=not read.is_anonymous):
                    log.warning(
                        "the source sends a field that is not known", subject=record.subject, field=record.field
                    )
            case Skipped():
                self.skipped[record.what] += record.count

    def _submission(self, read: CurrentRead, submission: Submission, is_abridged: bool) -> None:
        if submission.submission_mode is None:
            self.without_mode += 1
        if submission.type not in ("kernel", "collection"):
            self.unknown_types[submission.type] += 1
        # Outside a kernel's list of submissions, the API is asked for a submission only to get its per-case results.
        if read.is_live and read.is_listing:
            if clash := self._submissions.listed(read, submission):
                self._quarantine(read, clash)
        elif not read.is_live and read.wants(submission):
            self._submissions.saved(read, submission, is_abridged)
        if submission.benchmark_results and read.wants(submission):
            results = rows.case_result_rows(submission)
            self._subjects.observe(read, "case results", str(submission.id), {"case_results": results})

    def _definition(self, read: CurrentRead, record: Kernel | RepublishedDefinition) -> None:
        if read.log_record.definitions is not None and record.name not in read.log_record.definitions:
            return
        try:
            content_id, row, manifests = read.once(rows.definition_rows, record)
        except ValidationError as error:
            assert isinstance(record, Kernel), "only a kernel's manifests are built here"
            raw = record.model_dump(exclude={"reference"}, exclude_unset=True)
            self._quarantine(read, Rejected.of("kernel", f"it has no valid manifest: {explain(error)}", raw))
            return
        subject = str(record.id) if isinstance(record, Kernel) else f"named {record.name}"
        if self._subjects.observe(read, "definition", subject, {"definitions": [row]}, content_id=content_id):
            for manifest in manifests:
                self._loader.add_once("manifests", manifest["digest"], [manifest])

    def _quarantine(self, read: CurrentRead, rejected: Rejected) -> None:
        self._subjects.findings.reject(read, rejected.reason)
        row = {name: getattr(rejected, name) for name in ("locator", "reason", "raw", "submission_id")}
        is_private = rejected.is_private or not read.is_anonymous
        if self._add_if_new(read, "quarantine", row, rejected.identity or rejected.raw, is_private):
            log.warning(f"quarantined a row: {rejected.reason}", at=f"{read.location}, {rejected.locator}")

    def _add_if_new(self, read: CurrentRead, table: str, row: Json, content: str, is_private: bool) -> bool:
        """Store a quarantined (unusable) row or an unknown field, unless it is stored. Returns whether it is new.

        A row that was stored as private is stored again when a public reply has it, so that exports can include it.
        """
        content_id = rows.content_id([table, read.adapter.source.name, row.get("subject"), content])
        was_public, was_private = ((content_id, flag) in self._known.set_aside for flag in (False, True))
        if was_public or (was_private and is_private):
            return False
        self._known.set_aside.add((content_id, is_private))
        self._loader.add(table, read.fact(**row, content_id=content_id, is_private=is_private))
        return not was_private
