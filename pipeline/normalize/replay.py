"""Turn the archive's read log into facts, the rows of the warehouse's append-only tables.

A log record is a line of that log, and holds replies or files that were read together. Usually only the log records
that the last release (published warehouse) lacks are applied. A replay applies all of them to an empty warehouse.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pipeline import log
from pipeline.normalize.findings import Findings
from pipeline.normalize.normalizer import Normalizer
from pipeline.normalize.parsed import ParsedDocuments
from pipeline.normalize.read_order import Slot, Stamp, placed, read_order, read_times
from schemas.clock import INSTANT
from schemas.logs import LogRecord, StoredDocument
from schemas.records import Record
from warehouse.archive.packs import Archive
from warehouse.archive.snapshots import Snapshot, snapshot_through
from warehouse.cursors import stream_rows
from warehouse.known_state import KnownState
from warehouse.loading import BulkLoader
from warehouse.releases.reader import PrivateCopy, open_copy


class NewFacts:
    """The facts that the next release adds to its base: the last release, or else an empty warehouse."""

    def __init__(self, archive: Archive, scratch: Path, base: PrivateCopy | None, until: int = sys.maxsize) -> None:
        """Log records at or after the offset `until` are left out."""
        self._archive = archive
        self._scratch = scratch
        self._until = until
        self._start_from(base)

    def _start_from(self, base: PrivateCopy | None) -> None:
        self.base = base
        self.loader = BulkLoader(self._scratch / "rows")
        self._connection = open_copy(base.path) if base else None
        self.known = KnownState(self._connection)
        self.normalizer = Normalizer(self.known, self.loader)
        self._is_in_order = True  # False once a log record belongs before others that were already applied.
        self.latest_at = self._job_floor = self.known.latest_at
        self._last_news: int | None = None  # The offset of the last log record that added a fact.
        self._job_id = ""
        self._base_snapshot = Snapshot()
        if self._connection:
            [row] = self._connection.execute("select snapshot, log_offset from facts.about").fetchall()
            self._base_snapshot = Snapshot(*row)
        self._parsed = ParsedDocuments(self._archive)

    def catch_up(self, quiet_until: int = 0) -> None:
        """Apply the log records that the base lacks, or all of them if there is no base.

        Log records before the offset `quiet_until` are known to add no facts, so their documents are not parsed.
        """
        if not self.base or not self._connection:
            self._replay()
            return
        self._archive.learn(StoredDocument(**row) for row in stream_rows(self._connection, "from facts.documents"))
        log_records = list(self._archive.log.read(self.base.progress.log_offset, self._until))
        # If a repair or a restore took reads out of the archive, the base may still have their facts, so start again.
        if any(log_record.has_lost_reads for _, log_record in log_records):
            self._replay()
            return
        for offset, log_record in log_records:
            if offset >= quiet_until:
                self._parsed.expect(log_record)
        for offset, log_record in log_records:
            if offset < quiet_until:
                self._add_documents(log_record.stored)
                self.latest_at = max(self.latest_at, Stamp.of(log_record).at)
            else:
                self.add(offset, log_record)
        self.normalizer = Normalizer(self.known, self.loader)  # Reset its counters, which are for this job's summary.

    def put_in_order(self) -> None:
        """Call this after the last `add`. It replays the archive if any log record was added out of order."""
        if not self._is_in_order:
            self._replay()

    def add(self, offset: int, log_record: LogRecord, parsed: Iterable[Iterable[Record]] | None = None) -> Findings:
        """Apply the newest log record. Pass its parsed documents as `parsed` to avoid reading them from the archive."""
        self._add_documents(log_record.stored)
        if log_record.is_merged:
            self._is_in_order = False
            return Findings()
        if log_record.job_id != self._job_id:
            self._job_id, self._job_floor = log_record.job_id, self.latest_at
        self._is_in_order &= self._is_latest(log_record)
        self.latest_at = max(Stamp.of(log_record).at, self.latest_at + INSTANT)
        log_record = placed(log_record, Slot(self.latest_at, log_record.job_id, self._job_floor))
        return self._apply(offset, log_record, parsed)

    def has_news_from(self, offset: int) -> bool:
        return self._last_news is not None and self._last_news >= offset

    @cached_property
    def snapshot(self) -> Snapshot:
        """The snapshot, which names this state of the data. Read it only after the last `add`.

        It ends at the last log record that added a fact, so reading unchanged data again does not change its name.
        """
        if self._last_news is None:
            return self._base_snapshot
        return snapshot_through(self._archive.log, self._last_news, self._base_snapshot)

    def stop_adding(self) -> None:
        """Drop the cache of known facts and close the base, since building the new release needs the memory."""
        self.known = KnownState()
        self.normalizer = Normalizer(self.known, self.loader)
        if self._connection:
            self._connection.close()

    def close(self) -> None:
        self.stop_adding()
        with suppress(OSError):  # On a full disk, the job has already failed.
            self.loader.close()

    def _replay(self) -> None:
        """Start again without a base, and apply the archive in the order in which it happened."""
        self.close()
        self._start_from(None)
        with log.muted():
            for offset, slot in read_order(self._scan_log()):
                self._apply(offset, placed(self._archive.log.at(offset), slot))
                self.latest_at = slot.at
        self.normalizer = Normalizer(self.known, self.loader)

    def _scan_log(self) -> Iterator[tuple[int, LogRecord]]:
        """Yield the log records. Also note where each reply or file is stored, which replies repeat, and file dates."""
        last_at = datetime.min
        for offset, log_record in self._archive.log.read():
            if offset >= self._until:
                # A repair lists the documents that it recovered at the end of the log, and earlier reads may need them.
                self._archive.learn(log_record.stored)
                continue
            self._add_documents(log_record.stored)
            self.known.files.add_dates(log_record.file_dates)
            self._parsed.expect(log_record)
            if not log_record.is_merged:
                # If the clock went back, the replay may correct other records' times, so this record counts as news.
                if (at := Stamp.of(log_record).at) < last_at:
                    self._last_news = offset
                last_at = at
            yield offset, log_record

    def _apply(self, offset: int, log_record: LogRecord, parsed: Iterable[Iterable[Record]] | None = None) -> Findings:
        findings = self.normalizer.apply(offset, log_record, self._parsed.of(log_record) if parsed is None else parsed)
        if self.normalizer.has_news:
            self._last_news = max(offset, self._last_news or 0)
        return findings

    def _is_latest(self, log_record: LogRecord) -> bool:
        """Whether the log record comes after everything that has been applied, so that no replay is needed."""
        if Stamp.of(log_record).at <= self.latest_at or any(
            moment <= self._job_floor for moment in read_times(log_record)
        ):
            return False
        # A loaded file can be dated in the past. Say the API showed A on Monday, and again on Wednesday, which was
        # skipped as a repeat. If a file dated Tuesday shows B, Wednesday's read is needed, and only a replay adds it.
        if dates := [date for date in log_record.file_dates if date <= self.latest_at]:
            return all(max(dates) <= content.read_at for content in self.known.contents.values())
        return True

    def _add_documents(self, documents: list[StoredDocument]) -> None:
        self._archive.learn(documents)
        for stored in documents:
            self.loader.add("documents", stored._asdict())
