"""Fold the archive's entries into facts. Jobs and `rebuild` both come through here, so they cannot disagree.

Every sighting in a file is kept, since files arrive in any order. Live reads arrive in order, so one that repeats
the last word on its subject adds nothing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from pipeline import log
from pipeline.normalize import rows
from pipeline.normalize.memory import Memory
from pipeline.normalize.reading import Reading
from pipeline.normalize.submissions import SubmissionFold
from schemas.api import Collection, Kernel, KernelSummary, Submission
from schemas.logs import Entry
from schemas.records import (
    CollectionBoard,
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
from warehouse.loading import Staging
from warehouse.recall import Recall


class Fold:
    def __init__(self, recall: Recall, staging: Staging) -> None:
        self.memory = Memory(recall)
        self.has_news = False
        self.skipped: Counter[str] = Counter()
        self._staging = staging
        self._submissions = SubmissionFold(self.memory, staging)

    def apply(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]]) -> None:
        """`parsed` gives the records of each read of the entry, which lies at `offset` in the log."""
        # An entry is many bytes longer than it has reads, so these ids never meet those of the next.
        readings = [Reading(offset + index, entry, read) for index, read in enumerate(entry.reads)]
        for reading, records in zip(readings, parsed, strict=True):
            for record in records:
                self._apply_record(reading, record)
            if reading.read.is_listing and reading is _last_listing(readings):
                self._submissions.close_listing(reading)
            for kernel_id in filter(None, reading.changed_kernels):
                last_reads = self.memory.last_reads_by_kernel
                last_reads[kernel_id] = max(last_reads.get(kernel_id, 0), reading.read_id)
            if reading.has_news:
                self.has_news = True
                self._staging.add("reads", reading.row())
            if not reading.is_live and not reading.is_filtered:
                as_of = reading.read.read_at if entry.origin == "dated" else None
                self.memory.loaded_files.update({(reading.read.document, None), (reading.read.document, as_of)})
        if entry.note:
            self.has_news = True
            self._staging.add("notes", entry.note.model_dump() | {"note_id": offset, "noted_at": entry.logged_at})

    def _apply_record(self, reading: Reading, record: Record) -> None:
        match record:
            case Submission():
                self._submission(reading, record, is_abridged=False)
            case SubmissionDetail():
                self._submission(reading, record.submission, is_abridged=True)
            case RepublishedRun():
                if reading.wants(record.submission):
                    self._submissions.republished(reading, record)
            case KernelBoard() | CollectionBoard():
                self._board(reading, record)
            case Kernel() | RepublishedDefinition():
                self._definition(reading, record)
            case KernelSummary():
                row = {"kernel_id": record.id, "name": record.name, "collection": record.collection}
                self._sight(reading, "kernel", str(record.id), {"kernels": [row]})
            case KernelList():
                if reading.is_live and record.ids:  # A saved list may be old or a selection.
                    self._sight(reading, "kernel list", "all", {"kernel_lists": [{"kernel_ids": record.ids}]})
            case Collection():
                row = {"collection_id": record.id} | record.model_dump(include={"name", "kernel_count", "kernel_ids"})
                kind = "collection" if record.kernel_ids is None else "collection members"
                self._sight(reading, kind, str(record.id), {"collections": [row]})
            case Rejected():
                self._submissions.rejected(reading, record)
                self._quarantine(reading, record)
            case Drift():
                if self._set_aside(reading, "drift", {"subject": record.subject, "field": record.field}, record.field):
                    log.warning(
                        "the source sends a field that is not known", subject=record.subject, field=record.field
                    )
            case Skipped():
                self.skipped[record.what] += record.count

    def _submission(self, reading: Reading, submission: Submission, is_abridged: bool) -> None:
        if reading.is_filtered and not reading.wants(submission):
            return
        if not reading.is_live:
            self._submissions.saved(reading, submission, is_abridged)
        elif reading.read.is_listing:  # Fetched on its own, a row is only asked for its cases.
            self._submissions.listed(reading, submission)
        if submission.benchmark_results:
            results = rows.case_result_rows(submission)
            self._sight(reading, "case results", str(submission.id), {"case_results": results})

    def _definition(self, reading: Reading, record: Kernel | RepublishedDefinition) -> None:
        if reading.entry.definitions is not None and record.name not in reading.entry.definitions:
            return
        try:
            row, manifests = rows.definition_rows(record)
        except ValidationError as error:
            assert isinstance(record, Kernel), "only a kernel's manifests are built here"
            raw = record.model_dump(exclude={"reference"}, exclude_unset=True)
            self._quarantine(reading, Rejected.of("kernel", f"it has no valid manifest: {explain(error)}", raw))
            return
        subject = str(record.id) if isinstance(record, Kernel) else f"named {record.name}"
        if self._sight(reading, "definition", subject, {"definitions": [row]}):
            for manifest in manifests:
                self._staging.add_once("manifests", manifest["digest"], [manifest])

    def _board(self, reading: Reading, board: KernelBoard | CollectionBoard) -> None:
        head, entrants = rows.board_rows(board)
        subject = "{scope} {scope_id}, {gpu}, {stack_version}".format_map(head)
        # Even an unchanged board is news after a change in its kernel's rows: it settles them.
        stale_before = self.memory.last_reads_by_kernel.get(head["scope_id"], 0) if head["scope"] == "kernel" else 0
        if not self._sight(reading, "board", subject, {"boards": [head], "board_rows": entrants}, stale_before):
            return
        if entrants:
            self.memory.filled_boards.add(subject)
        elif subject in self.memory.filled_boards:
            log.warning("ignored an empty board that follows a filled one", board=subject)

    def _sight(
        self, reading: Reading, kind: str, subject: str, tables: dict[str, list[Json]], stale_before: int = 0
    ) -> bool:
        """Record that a read saw this content, unless it is no news; returns whether it was recorded."""
        content_id = rows.content_id([[list(row.values()) for row in table] for table in tables.values()])
        if reading.is_live:
            known_id, known_since = self.memory.subjects.get((kind, subject), (None, 0))
            if known_id == content_id and known_since >= stale_before:
                return False
            self.memory.subjects[kind, subject] = content_id, reading.read_id
        self._staging.add(
            "observations", reading.sighting({"kind": kind, "subject": subject, "content_id": content_id})
        )
        for table, contents in tables.items():
            self._staging.add_once(table, content_id, contents)
        return True

    def _quarantine(self, reading: Reading, rejected: Rejected) -> None:
        row = {name: getattr(rejected, name) for name in ("locator", "reason", "raw", "submission_id")}
        if self._set_aside(reading, "quarantine", row, rejected.identity or rejected.raw):
            log.warning(f"quarantined a row: {rejected.reason}", at=f"{reading.read.location}, {rejected.locator}")

    def _set_aside(self, reading: Reading, table: str, row: Json, content: str) -> bool:
        """Keep a quarantined row or a drifted field at its first sighting only; returns whether this is it."""
        content_id = rows.content_id([table, reading.adapter.source.name, row.get("subject"), content])
        if content_id in self.memory.set_aside:
            return False
        self.memory.set_aside.add(content_id)
        self._staging.add_once(table, content_id, [reading.sighting(row)])
        return True


def _last_listing(readings: Sequence[Reading]) -> Reading:
    return next(reading for reading in reversed(readings) if reading.read.is_listing)
