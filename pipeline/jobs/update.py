"""Bring the warehouse level with the archive: catch up on what earlier jobs left, take in new entries, publish."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.jobs.build import build
from pipeline.jobs.replay import in_time_order, is_among_live_reads, parse_archived
from pipeline.normalize.fold import Fold
from schemas.clock import utc_now
from schemas.logs import Entry, JobRecord, StoredDocument
from schemas.records import Record
from warehouse import models
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.durable import replace_file
from warehouse.loading import Staging
from warehouse.recall import Progress, Recall, Tally
from warehouse.releases import publishing
from warehouse.releases.draft import open_draft
from warehouse.releases.reader import DamagedWarehouseError, open_published


class Update:
    def __init__(self, data_dir: DataDir, record: JobRecord, from_scratch: bool) -> None:
        self.archive = Archive(data_dir, record.job_id)
        self._data_dir = data_dir
        self._record = record
        self._from_scratch = from_scratch
        self._base = data_dir.current()
        self._connection: DuckDBPyConnection | None = None
        self._staging = Staging(data_dir.scratch / "rows")
        self._new_documents: list[StoredDocument] = []
        self._is_out_of_order = False

    def __enter__(self) -> Self:
        self._data_dir.scratch.mkdir()
        try:
            self._connection = open_published(self._data_dir) if self._base else None
        except DamagedWarehouseError:
            if not self._from_scratch:
                raise
        recall = Recall(self._connection)
        self._progress, self._first_live_at = recall.progress(), recall.first_live_read()
        self._tally = recall.tally() if self._connection or not self._from_scratch else None
        if self.archive.log.size() < self._progress.log_offset:
            raise DamagedArchiveError(
                f"{self.archive.log.path} is shorter than when the warehouse was built: restore the archive from a "
                f"backup, or delete {self._data_dir.private} to rebuild from what is left"
            )
        if self._from_scratch or self._base is None:
            self._start_over()
        else:
            self._catch_up(recall)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._staging.close()
        self.archive.rollback()
        if self._connection is not None:
            self._connection.close()

    def take(self, entry: Entry, parsed: Iterable[Iterable[Record]] | None = None) -> None:
        """Archive an entry whose documents are stored, and fold it in. `parsed` saves reading them back."""
        offset = self.archive.commit(entry)
        self._new_documents += entry.stored
        self._fold(offset, entry, parsed)

    def prepare_release(self) -> str | None:
        """Build the next release, if there is reason to; returns its name."""
        if self._is_out_of_order:
            with log.muted():
                self._start_over()
        record = self._record
        is_current = self._progress.models_fingerprint == models.fingerprint()
        if not self.fold.has_news and is_current and publishing.is_published_intact(self._data_dir):
            self._close_record()
            return None
        del self.fold  # Its memory is needed for the build.
        if self._connection is not None:
            self._connection.close()
        draft = self._data_dir.scratch / "draft.duckdb"
        self._staging.extend("documents", (stored._asdict() for stored in self._new_documents))
        with open_draft(draft, None if self._from_scratch else self._base, self._staging.size_bytes()) as connection:
            build(connection, self._staging)
            after = Recall(connection).tally()
            self._count(self._tally or after, after)
            record.is_published = True
            self._close_record()
            self._write_progress(connection)
        return publishing.prepare(self._data_dir, draft)

    def finish(self, name: str | None) -> None:
        """Publish the prepared release, or note that the archive holds no news."""
        warnings = []
        if name is not None:
            warnings += publishing.set_strays_aside(self._data_dir)
            publishing.publish(self._data_dir, name)
        try:
            if name is not None:
                warnings += publishing.prune(self._data_dir, self._base.name if self._base else None)
            elif self._base is not None:
                replace_file(self._data_dir.quiet_mark, f"{self._base.name} {self.archive.log.size()}".encode())
        except OSError as error:
            warnings.append(f"could not tidy {self._data_dir.root}: {error}")
        for warning in warnings:
            log.warning(warning)

    def _catch_up(self, recall: Recall) -> None:
        self.fold = Fold(recall, self._staging)
        self.archive.learn(recall.documents())
        quiet_until = self._quiet_until()
        for offset, entry in self.archive.log.read(self._progress.log_offset):
            self.archive.learn(entry.stored)
            self._new_documents += entry.stored
            if offset >= quiet_until:
                self._fold(offset, entry)

    def _start_over(self) -> None:
        self._from_scratch, self._is_out_of_order = True, False
        self._progress = Progress()
        self._staging.close()
        self._staging = Staging(self._data_dir.scratch / "all-rows")
        self.fold = Fold(Recall(None), self._staging)
        self._new_documents = [stored for _, entry in self.archive.log.read() for stored in entry.stored]
        self.archive.learn(self._new_documents)
        for offset, entry in in_time_order(self.archive.log):
            self._fold(offset, entry)
        self._is_out_of_order = False

    def _fold(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]] | None = None) -> None:
        if entry.reads and entry.origin == "live":
            self._first_live_at = self._first_live_at or entry.reads[0].read_at
        elif is_among_live_reads(entry, self._first_live_at):
            # Later live reads were dropped as repeats; after this file they are news, so all is folded anew.
            self._is_out_of_order = True
            if self._from_scratch:
                self.fold.memory.overrule()
        self.fold.apply(offset, entry, parse_archived(self.archive, entry) if parsed is None else parsed)

    def _quiet_until(self) -> int:
        with suppress(OSError, ValueError):
            release, offset = self._data_dir.quiet_mark.read_text().split()
            if self._base is not None and release == self._base.name and int(offset) <= self.archive.log.size():
                return int(offset)
        return 0

    def _count(self, before: Tally, after: Tally) -> None:
        record = self._record
        record.rows_new = max(0, after.submissions - before.submissions)
        record.rows_changed = max(0, after.versions - before.versions - record.rows_new)
        record.rows_quarantined = max(0, after.quarantined - before.quarantined)

    def _close_record(self) -> None:
        record = self._record
        record.outcome = "partial" if record.failures or record.rows_quarantined else "ok"
        record.finished_at = utc_now()

    def _write_progress(self, connection: DuckDBPyConnection) -> None:
        journal = LineLog(self._data_dir.journal, JobRecord)
        jobs = journal.undamaged(self._progress.journal_offset)
        self._staging.extend("jobs", (job.model_dump() for job in (*jobs, self._record)))
        connection.execute("delete from facts.progress")
        self._staging.add("progress", Progress(self.archive.log.size(), journal.size(), models.fingerprint())._asdict())
        self._staging.load_into(connection)
