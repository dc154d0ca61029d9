"""Apply the archive's entries to the facts. Jobs and replays both come through here, so they cannot disagree.

Everything in a file is kept, since files arrive in any order. Live reads arrive in order, so one that repeats the
last word on its subject adds nothing.
"""

from collections import Counter
from collections.abc import Iterable

from pydantic import ValidationError

from pipeline import log
from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from pipeline.normalize.submissions import SubmissionHistory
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
from warehouse.known_state import KnownState, LiveContent
from warehouse.loading import BulkLoader


class Normalizer:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self.has_news = False
        self.skipped: Counter[str] = Counter()
        self._known = known
        self._loader = loader
        self._submissions = SubmissionHistory(known, loader)

    def apply(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]]) -> None:
        """`parsed` gives the records of each read of the entry, which lies at `offset` in the log."""
        last_page = max((index for index, read in enumerate(entry.reads) if read.is_listing), default=None)
        for index, records in enumerate(parsed):
            self._known.sequence += 1
            # The entry's offset plus an index is a unique id, because each read takes more than one byte of the log.
            read = CurrentRead(offset + index, self._known.sequence, entry, entry.reads[index])
            for record in records:
                self._apply_record(read, record)
            if index == last_page:
                self._submissions.close_listing(read)
            if read.has_news:
                self.has_news = True
                self._loader.add("reads", read.row())
            if not read.is_live:
                self._known.files.observe(read.row())
        if entry.note:
            self.has_news = True
            self._loader.add("notes", entry.note.model_dump() | {"note_id": offset, "noted_at": entry.logged_at})

    def _apply_record(self, read: CurrentRead, record: Record) -> None:
        match record:
            case Submission():
                self._submission(read, record, is_abridged=False)
            case SubmissionDetail():
                self._submission(read, record.submission, is_abridged=True)
            case RepublishedRun():
                if read.wants(record.submission):
                    self._submissions.republished(read, record)
            case KernelBoard() | CollectionBoard():
                self._board(read, record)
            case Kernel() | RepublishedDefinition():
                self._definition(read, record)
            case KernelSummary():
                row = {"kernel_id": record.id, "name": record.name, "collection": record.collection}
                self._observe(read, "kernel", str(record.id), {"kernels": [row]})
            case KernelList():
                if read.is_live and record.ids:  # A saved list may be old or a selection.
                    self._observe(read, "kernel list", "all", {"kernel_lists": [{"kernel_ids": record.ids}]})
            case Collection():
                row = {"collection_id": record.id} | record.model_dump(include={"name", "kernel_count", "kernel_ids"})
                kind = "collection" if record.kernel_ids is None else "collection members"
                self._observe(read, kind, str(record.id), {"collections": [row]})
            case Rejected():
                self._submissions.rejected(read, record)
                self._quarantine(read, record)
            case Drift():
                if self._set_aside(read, "drift", {"subject": record.subject, "field": record.field}, record.field):
                    log.warning(
                        "the source sends a field that is not known", subject=record.subject, field=record.field
                    )
            case Skipped():
                self.skipped[record.what] += record.count

    def _submission(self, read: CurrentRead, submission: Submission, is_abridged: bool) -> None:
        if read.is_live and read.is_listing:  # Fetched on its own, a live row is only asked for its cases.
            self._submissions.listed(read, submission)
        elif not read.is_live and read.wants(submission):
            self._submissions.saved(read, submission, is_abridged)
        if submission.benchmark_results and read.wants(submission):
            results = rows.case_result_rows(submission)
            self._observe(read, "case results", str(submission.id), {"case_results": results})

    def _definition(self, read: CurrentRead, record: Kernel | RepublishedDefinition) -> None:
        if read.entry.definitions is not None and record.name not in read.entry.definitions:
            return
        try:
            row, manifests = rows.definition_rows(record)
        except ValidationError as error:
            assert isinstance(record, Kernel), "only a kernel's manifests are built here"
            raw = record.model_dump(exclude={"reference"}, exclude_unset=True)
            self._quarantine(read, Rejected.of("kernel", f"it has no valid manifest: {explain(error)}", raw))
            return
        subject = str(record.id) if isinstance(record, Kernel) else f"named {record.name}"
        if self._observe(read, "definition", subject, {"definitions": [row]}):
            for manifest in manifests:
                self._loader.add_once("manifests", manifest["digest"], [manifest])

    def _board(self, read: CurrentRead, board: KernelBoard | CollectionBoard) -> None:
        head, entrants = rows.board_rows(board)
        subject = "{scope} {scope_id}, {gpu}, {stack_version}".format_map(head)
        # Even an unchanged board is news after a change in its kernel's rows, because it confirms or contradicts them.
        last_change = self._known.last_changes.get(head["scope_id"], 0) if head["scope"] == "kernel" else 0
        tables = {"boards": [head], "board_rows": entrants, "board_references": rows.reference_rows(board)}
        if not self._observe(read, "board", subject, tables, last_change):
            return
        if entrants:
            self._known.filled_boards.add(subject)
        elif subject in self._known.filled_boards:
            log.warning("ignored an empty board that follows a filled one", board=subject)

    def _observe(
        self, read: CurrentRead, kind: str, subject: str, tables: dict[str, list[Json]], last_change: int = 0
    ) -> bool:
        """Record that a read saw this content, unless it is no news; returns whether it was recorded."""
        content_id = rows.content_id(tables)
        if read.is_live:
            last = self._known.contents.get((kind, subject))
            is_repeat = last and last.content_id == content_id and last.sequence >= last_change
            if last and is_repeat and not self._known.files.is_any_dated(last.read_at, read.read_at):
                return False
            self._known.contents[kind, subject] = LiveContent(content_id, read.read_at, read.sequence)
        self._loader.add("observations", read.fact(kind=kind, subject=subject, content_id=content_id))
        for table, contents in tables.items():
            self._loader.add_once(table, content_id, contents)
        return True

    def _quarantine(self, read: CurrentRead, rejected: Rejected) -> None:
        row = {name: getattr(rejected, name) for name in ("locator", "reason", "raw", "submission_id")}
        if self._set_aside(read, "quarantine", row, rejected.identity or rejected.raw):
            log.warning(f"quarantined a row: {rejected.reason}", at=f"{read.location}, {rejected.locator}")

    def _set_aside(self, read: CurrentRead, table: str, row: Json, content: str) -> bool:
        """Keep a quarantined row or a drifted field only when it is first read; returns whether that is now."""
        content_id = rows.content_id([table, read.adapter.source.name, row.get("subject"), content])
        if content_id in self._known.set_aside:
            return False
        self._known.set_aside.add(content_id)
        self._loader.add(table, read.fact(**row, content_id=content_id))
        return True
