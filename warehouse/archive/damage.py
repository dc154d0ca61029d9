"""Find what is damaged in an archive, and rewrite it with all that is sound."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schemas.clock import utc_now
from schemas.logs import Entry, FeedBatch, JobRecord, StoredDocument
from warehouse.archive.frames import blank_all_but, unlisted_documents
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.durable import rewriting, sync


class Damage:
    """A survey of the whole archive. Only `set_aside` and `mend` write."""

    def __init__(self, data_dir: DataDir, least_log_size: int) -> None:
        self._data_dir = data_dir
        self._archive = Archive(data_dir)
        self.log = self._archive.log
        self.journal = LineLog(data_dir.journal, JobRecord)
        self.feed = LineLog(data_dir.feed_log, FeedBatch)
        self._unsound: set[StoredDocument] = set()
        self._sound: defaultdict[str, list[StoredDocument]] = defaultdict(list)  # By pack.

        unheld = self._check_documents()
        self._packs = sorted({stored.pack for stored in self._unsound})
        self._found = self._search_packs(unheld)
        self.lost_documents = unheld - self._found.keys()

        self.files = [data_dir.packs / pack for pack in self._packs]  # Those that are damaged or missing.
        self.files += [log.path for log in (self.journal, self.feed) if _has_damaged_line(log)]
        self.is_log_short = self.log.size() < least_log_size
        if unheld or self._unsound or self.is_log_short or _has_damaged_line(self.log):
            self.files.append(self.log.path)

    def entries(self) -> Iterator[tuple[int, Entry]]:
        """Those whose lines are sound."""
        return ((offset, line) for offset, line in self.log.salvage() if isinstance(line, Entry))

    def set_aside(self, folder: Path) -> None:
        """Copy each file that `mend` changes, whole, so that a repair can be undone."""
        folder.mkdir(parents=True)
        for path in filter(Path.exists, self.files):
            copy = folder / path.relative_to(self._data_dir.archive)
            copy.parent.mkdir(exist_ok=True)
            with path.open("rb") as old, rewriting(copy) as new:
                shutil.copyfileobj(old, new)
        for parent in (folder, folder.parent, self._data_dir.archive):
            sync(parent)

    def mend(self, job_id: str) -> None:
        """The read log goes last: until it is replaced, another survey finds the same losses."""
        for pack in self._packs:
            if (path := self._data_dir.packs / pack).exists():
                blank_all_but(path, self._sound[pack])
        if self.journal.path in self.files:
            self.journal.restore_newlines()
            self.journal.rewrite((offset, job) for offset, job in self.journal.salvage() if isinstance(job, JobRecord))
        if self.log.path in self.files:
            self.log.restore_newlines()
            self.log.rewrite(self._mended_entries(job_id))

    def _check_documents(self) -> set[str]:
        """Returns the documents that are read, but not sound where the log says that they lie."""
        unheld: set[str] = set()
        for _, entry in self.entries():
            unheld.update(read.document for read in entry.reads)
            for stored in entry.stored:
                try:
                    self._archive.check(stored)
                    self._sound[stored.pack].append(stored)
                except DamagedArchiveError:
                    self._unsound.add(stored)
        return unheld.difference(stored.document for sound in self._sound.values() for stored in sound)

    def _search_packs(self, wanted: set[str]) -> dict[str, StoredDocument]:
        """A document may outlive the line that said where it lies, or be moved by bytes that were lost before it."""
        found: dict[str, StoredDocument] = {}
        for path in sorted(self._data_dir.packs.glob("*.zst")):
            if wanted or path.name in self._packs:
                unlisted = list(unlisted_documents(path, self._sound[path.name]))
                self._sound[path.name] += unlisted
                found |= {stored.document: stored for stored in unlisted if stored.document in wanted}
        return found

    def _mended_entries(self, job_id: str) -> Iterator[tuple[int, Entry]]:
        end = self.log.size()
        for offset, entry in self.entries():
            entry.stored = [stored for stored in entry.stored if stored not in self._unsound]
            if lost := [read for read in entry.reads if read.document in self.lost_documents]:
                entry.reads = [read for read in entry.reads if read not in lost]
                entry.is_full_read = False
                if any(read.is_listing for read in lost):  # The rows of a lost page must not pass for withdrawn.
                    entry.is_whole_listing = entry.is_from_start = False
            yield offset, entry
        if self._found:
            yield end, Entry(job_id=job_id, logged_at=utc_now(), stored=list(self._found.values()))


def _has_damaged_line(log: LineLog[Any]) -> bool:
    return any(line is None for _, line in log.scan())
