"""Apply the archive's entries to the facts. Jobs and replays both come through here, so they cannot disagree.

Everything in a file is kept, since files arrive in any order. Live reads arrive in order, so one that repeats the
last word on its subject, or is older than that word, adds nothing.
"""

from collections import Counter
from collections.abc import Iterable

from pydantic import ValidationError

from pipeline import log
from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from pipeline.normalize.cut_boards import HOLD_TIME, looks_cut
from pipeline.normalize.findings import Findings
from pipeline.normalize.lost_fields import LostFields
from pipeline.normalize.submissions import SubmissionHistory
from schemas.api import Collection, Kernel, KernelSummary, Submission
from schemas.logs import Entry
from schemas.records import (
    CollectionBoard,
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
from warehouse.known_state import KnownState, LiveContent
from warehouse.loading import BulkLoader


class Normalizer:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self.has_news = False
        self.without_mode = 0  # How many submissions did not say whether they are public.
        self.unknown_types: Counter[str] = Counter()  # Submissions that are kept, but cannot be ranked.
        self.skipped: Counter[str] = Counter()
        self._known = known
        self._loader = loader
        self._submissions = SubmissionHistory(known, loader)
        self._lost_fields = LostFields(known, loader)
        self._findings = Findings()

    def apply(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]]) -> Findings:
        """`parsed` gives the records of each read of the entry, which lies at `offset` in the log."""
        self._findings = Findings()
        last_page = max((index for index, read in enumerate(entry.reads) if read.is_listing), default=None)
        for index, records in enumerate(parsed):
            # The entry's offset plus an index is a unique id, because each read takes more than one byte of the log.
            read = CurrentRead(offset + index, self._next_sequence(), entry, entry.reads[index])
            if entry.reads[index].dates:
                self._apply_parts(read, records)
                continue
            for record in self._lost_fields.checked(read, list(records)) if read.is_live else records:
                self._apply_record(read, record)
            if index == last_page:
                self._submissions.close_listing(read)
            self._finish(read)
        if entry.note:
            self.has_news = True
            self._loader.add("notes", entry.note.model_dump() | {"note_id": offset, "noted_at": entry.logged_at})
        for submission_id in entry.made_private:
            self.has_news = True
            self._loader.add("made_private", {"submission_id": submission_id, "noted_at": entry.logged_at})
        return self._findings

    def _apply_parts(self, file: CurrentRead, records: Iterable[Record]) -> None:
        """Each reply of the file begins with its date."""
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
        if not isinstance(record, Drift):
            self._findings.count(read, 1)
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
                    self._kernel_list(read, record)
            case Collection():
                row = {"collection_id": record.id} | record.model_dump(include={"name", "kernel_count", "kernel_ids"})
                kind = "collection" if record.kernel_ids is None else "collection members"
                self._observe(read, kind, str(record.id), {"collections": [row]})
            case Rejected():
                self._submissions.rejected(read, record)
                self._quarantine(read, record)
            case Drift():
                row = {"subject": record.subject, "field": record.field}
                if self._set_aside(read, "drift", row, record.field, is_private=not read.is_anonymous):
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
        if read.is_live and read.is_listing:  # Fetched on its own, a live row is only asked for its cases.
            if clash := self._submissions.listed(read, submission):
                self._quarantine(read, clash)
        elif not read.is_live and read.wants(submission):
            self._submissions.saved(read, submission, is_abridged)
        if submission.benchmark_results and read.wants(submission):
            results = rows.case_result_rows(submission)
            self._observe(read, "case results", str(submission.id), {"case_results": results})

    def _kernel_list(self, read: CurrentRead, kernels: KernelList) -> None:
        if self._observe(read, "kernel list", "all", {"kernel_lists": [{"kernel_ids": kernels.ids}]}):
            self._known.listed_kernels = set(kernels.ids)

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
        subject = rows.board_subject(head["scope"], head["scope_id"], head["gpu"], head["stack_version"])
        self._findings.count(read, len(board.rows))
        if read.is_live and isinstance(board, KernelBoard) and self._is_held_back(read, subject, board):
            self._findings.is_doubtful = True
            return
        # Even an unchanged board is news after a change in its kernel's rows, because it confirms or contradicts them.
        # It also ends a hold.
        last_change = self._known.last_changes.get(head["scope_id"], 0) if head["scope"] == "kernel" else 0
        last, hold = (self._known.contents.get((kind, subject)) for kind in ("board", "held board"))
        references = rows.reference_rows(board)
        content_id = rows.content_id([head, entrants, references])
        if not self._observe_id(read, "board", subject, content_id, max(last_change, hold.sequence if hold else 0)):
            return
        if read.is_live and (last is None or last.content_id != content_id):
            self._findings.has_changed_board = True
        self._loader.add_once("boards", content_id, [head | {"row_ids": [self._row_id(row) for row in entrants]}])
        self._loader.add_once("board_references", content_id, references)
        if entrants and read.is_live:
            self._known.entrants[subject] = {row["user_id"]: row["sol_score"] for row in entrants}
        elif not entrants and subject in self._known.entrants:
            log.warning("ignored an empty board that follows a filled one", board=subject)

    def _row_id(self, row: Json) -> int:
        """The number of a board's row, which is stored when it is first seen."""
        row_ids, content_id = self._known.board_row_ids, rows.content_id(row)
        if content_id not in row_ids:
            row_ids[content_id] = len(row_ids)
            self._loader.add("board_rows", row | {"row_id": row_ids[content_id], "content_id": content_id})
        return row_ids[content_id]

    def _is_held_back(self, read: CurrentRead, subject: str, board: KernelBoard) -> bool:
        """A board that looks cut short waits until the listing confirms it, or it has lasted a day."""
        last = self._known.contents.get(("board", subject))
        if last is None or read.read_at < last.read_at:
            return False
        listed = self._known.rows_of(board.head.kernel_id).values()
        if not looks_cut(board, self._known.entrants.get(subject, {}), last.read_at, listed):
            return False
        hold = self._known.contents.get(("held board", subject))
        if hold and hold.sequence > last.sequence:
            return read.read_at - hold.read_at < HOLD_TIME
        self._observe(read, "held board", subject, {}, last.sequence)
        log.warning("held back a board that has lost entrants whom the listing does not account for", board=subject)
        return True

    def _observe(
        self, read: CurrentRead, kind: str, subject: str, tables: dict[str, list[Json]], last_change: int = 0
    ) -> bool:
        """Record that a read saw this content, unless it is no news; returns whether it was recorded."""
        content_id = rows.content_id(tables)
        if not self._observe_id(read, kind, subject, content_id, last_change):
            return False
        for table, contents in tables.items():
            self._loader.add_once(table, content_id, contents)
        return True

    def _observe_id(self, read: CurrentRead, kind: str, subject: str, content_id: int, last_change: int) -> bool:
        """Like `_observe`, but the caller stores the content."""
        if read.is_live:
            last = self._known.contents.get((kind, subject))
            if last and read.read_at < last.read_at:  # From a cache.
                self._findings.is_doubtful |= last.content_id != content_id
                return False
            is_repeat = last and last.content_id == content_id and last.sequence >= last_change
            if last and is_repeat and not self._known.files.is_any_dated(last.read_at, read.read_at):
                return False
            self._known.contents[kind, subject] = LiveContent(content_id, read.read_at, read.sequence)
        self._loader.add("observations", read.fact(kind=kind, subject=subject, content_id=content_id))
        return True

    def _quarantine(self, read: CurrentRead, rejected: Rejected) -> None:
        self._findings.reject(read, rejected.reason)
        row = {name: getattr(rejected, name) for name in ("locator", "reason", "raw", "submission_id")}
        is_private = rejected.is_private or not read.is_anonymous
        if self._set_aside(read, "quarantine", row, rejected.identity or rejected.raw, is_private):
            log.warning(f"quarantined a row: {rejected.reason}", at=f"{read.location}, {rejected.locator}")

    def _set_aside(self, read: CurrentRead, table: str, row: Json, content: str, is_private: bool) -> bool:
        """Keep a quarantined row or a drifted field only when it is first read; returns whether that is now."""
        content_id = rows.content_id([table, read.adapter.source.name, row.get("subject"), content])
        was_public, was_private = ((content_id, flag) in self._known.set_aside for flag in (False, True))
        if was_public or (was_private and is_private):
            return False
        self._known.set_aside.add((content_id, is_private))
        self._loader.add(table, read.fact(**row, content_id=content_id, is_private=is_private))
        return not was_private
