"""Find the damage in an archive, and rewrite the damaged files with everything that is still intact.

Documents (raw replies and files) are stored in compressed files called packs. Each record of the read log lists some
reads, which name their documents by hash, and says where in the packs any new documents were stored.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schemas.clock import utc_now
from schemas.logs import FeedBatch, JobRecord, LogRecord, StoredDocument
from warehouse.archive.frames import blank_all_but, unlisted_documents
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.durable import make_folder, rewriting


class Damage:
    """The damage in an archive, found by reading all of it. Only `set_aside` and `mend` write.

    A read log shorter than `least_log_size` has lost its end.
    """

    def __init__(self, data_dir: DataDir, least_log_size: int) -> None:
        self._data_dir = data_dir
        self._archive = Archive(data_dir)
        self.log = self._archive.log
        self.journal = LineLog(data_dir.journal, JobRecord)
        self.feed = LineLog(data_dir.feed_log, FeedBatch)
        self._unsound: set[StoredDocument] = set()
        self._sound: defaultdict[str, list[StoredDocument]] = defaultdict(list)  # By pack.

        unstored = self._check_documents()
        self._packs = sorted({stored.pack for stored in self._unsound})
        self._found = self._search_packs(unstored)
        self.lost_documents = unstored - self._found.keys()

        self.is_log_short = self.log.size() < least_log_size
        self._log_files = _damaged_files(self.log)
        if unstored or self._unsound or self.is_log_short:
            changed = [offset for offset, log_record in self.log_records() if self._is_affected(log_record)]
            self._log_files |= {self.log.file_at(offset).path for offset in (*changed, self.log.size())}
        self._journal_files, feed_files = _damaged_files(self.journal), _damaged_files(self.feed)
        self.is_feed_damaged = bool(feed_files)
        # The files that are damaged or missing, and the files of the read log that refer to damaged documents.
        self.files = [self._archive.pack_path(pack) for pack in self._packs]
        self.files += sorted(self._log_files | self._journal_files | feed_files)

    def log_records(self) -> Iterator[tuple[int, LogRecord]]:
        """The undamaged records of the read log, with their offsets."""
        return ((offset, line) for offset, line in self.log.salvage() if isinstance(line, LogRecord))

    def set_aside(self, folder: Path) -> None:
        """Copy each file that `mend` changes, whole, so that a repair can be undone."""
        make_folder(folder)
        for path in filter(Path.exists, self.files):
            copy = folder / path.relative_to(self._data_dir.archive)
            make_folder(copy.parent)
            with path.open("rb") as old, rewriting(copy) as new:
                shutil.copyfileobj(old, new)

    def mend(self, job_id: str) -> None:
        """Rewrite the damaged files. The read log goes last, so that a rerun after a crash finds the same losses."""
        for pack in self._packs:
            if (path := self._archive.pack_path(pack)).exists():
                blank_all_but(path, self._sound[pack])
        if self._journal_files:
            self.journal.restore_newlines()
            self.journal.rewrite((offset, job) for offset, job in self.journal.salvage() if isinstance(job, JobRecord))
        if self._log_files:
            self.log.restore_newlines()
            self.log.rewrite(self._mended_log_records(job_id))

    def _check_documents(self) -> set[str]:
        """Check the stored documents. Returns the hashes that reads name, but for which the log has no intact copy."""
        unstored: set[str] = set()
        for _, log_record in self.log_records():
            unstored.update(read.document for read in log_record.reads)
            for stored in log_record.stored:
                try:
                    self._archive.check(stored)
                    self._sound[stored.pack].append(stored)
                except DamagedArchiveError:
                    self._unsound.add(stored)
        return unstored.difference(stored.document for sound in self._sound.values() for stored in sound)

    def _search_packs(self, wanted: set[str]) -> dict[str, StoredDocument]:
        """Search the packs for the wanted documents, and return the places where they were found.

        A document can be intact although the log record that located it is lost, or lost bytes have shifted it.
        """
        found: dict[str, StoredDocument] = {}
        for name in sorted({path.name for path in self._data_dir.packs.rglob("*.zst")}):
            if (wanted or name in self._packs) and (path := self._archive.pack_path(name)).is_file():
                unlisted = list(unlisted_documents(path, self._sound[name]))
                self._sound[name] += unlisted
                found |= {stored.document: stored for stored in unlisted if stored.document in wanted}
        return found

    def _is_affected(self, log_record: LogRecord) -> bool:
        has_lost_read = any(read.document in self.lost_documents for read in log_record.reads)
        return has_lost_read or not self._unsound.isdisjoint(log_record.stored)

    def _mended_log_records(self, job_id: str) -> Iterator[tuple[int, LogRecord]]:
        end = self.log.size()
        for offset, log_record in self.log_records():
            log_record.stored = [stored for stored in log_record.stored if stored not in self._unsound]
            if lost := [read for read in log_record.reads if read.document in self.lost_documents]:
                log_record.reads = [read for read in log_record.reads if read not in lost]
                log_record.is_full_read = False
                if any(read.is_listing for read in lost):  # The lost page's submissions must not look withdrawn.
                    log_record.is_whole_listing = log_record.is_from_start = False
            yield offset, log_record
        if self._found:
            yield end, LogRecord(job_id=job_id, logged_at=utc_now(), stored=list(self._found.values()))


def _damaged_files(log: LineLog[Any]) -> set[Path]:
    return {log.file_at(offset).path for offset, line in log.scan() if line is None}
