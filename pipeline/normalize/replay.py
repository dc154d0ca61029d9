"""Apply the archive to the facts: the entries that the last release lacks, or all of them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from pipeline.normalize.findings import Findings
from pipeline.normalize.normalizer import Normalizer
from pipeline.normalize.timeline import Slot, Stamp, placed, read_times, timeline
from schemas.clock import INSTANT
from schemas.errors import BadDocumentError, PipelineError
from schemas.logs import Entry, Read, StoredDocument
from schemas.records import Record
from sources.files.document import Document
from sources.registry import adapter_named
from warehouse.archive.packs import Archive
from warehouse.cursors import stream_rows
from warehouse.known_state import KnownState
from warehouse.loading import BulkLoader
from warehouse.releases.reader import PrivateCopy, open_copy


class NewFacts:
    """The facts that the next release adds to its base: the last release, or else an empty warehouse."""

    def __init__(self, archive: Archive, scratch: Path, base: PrivateCopy | None = None) -> None:
        self.base = base
        self.loader = BulkLoader(scratch / "rows")
        self._archive = archive
        self._connection = open_copy(base.path) if base else None
        self.known = KnownState(self._connection)
        self.normalizer = Normalizer(self.known, self.loader)
        self.is_in_order = True  # If not, an entry belongs before others that were applied, and only a replay is right.
        self.latest_at = self._job_floor = self.known.latest_at
        self._job_id = ""

    def catch_up(self, quiet_until: int) -> None:
        """Apply what was logged after the base, as by a job that was killed. Up to `quiet_until` there is no news."""
        assert self.base and self._connection
        self._archive.learn(StoredDocument(**row) for row in stream_rows(self._connection, "from facts.documents"))
        for offset, entry in self._archive.log.read(self.base.progress.log_offset):
            if offset < quiet_until:
                self._add_documents(entry.stored)
                self.latest_at = max(self.latest_at, Stamp.of(entry).at)
            else:
                self.add(offset, entry)

    def replay(self, until: int | None = None) -> None:
        """Apply the whole archive, or its log up to an offset, in the order in which it happened."""
        for offset, slot in timeline(line for line in self._survey() if until is None or line[0] < until):
            entry = placed(self._archive.log.at(offset), slot)
            self.normalizer.apply(offset, entry, parse_entry(self._archive, entry))
            self.latest_at = slot.at

    def add(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]] | None = None) -> Findings:
        """Apply the newest entry of the log. `parsed` saves reading its documents back."""
        self._add_documents(entry.stored)
        if entry.is_merged:
            self.is_in_order = False
            return Findings()
        if entry.job_id != self._job_id:
            self._job_id, self._job_floor = entry.job_id, self.latest_at
        self.is_in_order &= self._is_latest(entry)
        self.latest_at = max(Stamp.of(entry).at, self.latest_at + INSTANT)
        entry = placed(entry, Slot(self.latest_at, entry.job_id, self._job_floor))
        return self.normalizer.apply(offset, entry, parse_entry(self._archive, entry) if parsed is None else parsed)

    def stop_adding(self) -> None:
        """Let go of the known state, whose memory the build needs."""
        self.known = KnownState()
        self.normalizer = Normalizer(self.known, self.loader)
        if self._connection:
            self._connection.close()

    def close(self) -> None:
        self.stop_adding()
        with suppress(OSError):  # On a full disk, the job has already failed.
            self.loader.close()

    def _survey(self) -> Iterator[tuple[int, Entry]]:
        """The log. On the way, learn what any entry may need to know of the later ones."""
        for offset, entry in self._archive.log.read():
            self._add_documents(entry.stored)
            self.known.files.add_dates(entry.file_dates)
            yield offset, entry

    def _is_latest(self, entry: Entry) -> bool:
        """Whether it comes after all that has been applied."""
        if Stamp.of(entry).at <= self.latest_at or any(moment <= self._job_floor for moment in read_times(entry)):
            return False
        # Live reads after a file's date were dropped as repeats, but now they are news.
        if dates := [date for date in entry.file_dates if date <= self.latest_at]:
            return all(max(dates) <= content.read_at for content in self.known.contents.values())
        return True

    def _add_documents(self, documents: list[StoredDocument]) -> None:
        self._archive.learn(documents)
        for stored in documents:
            self.loader.add("documents", stored._asdict())


def parse_entry(archive: Archive, entry: Entry) -> Iterator[Iterable[Record]]:
    return (_parse(archive, read) for read in entry.reads)


def archived_document(archive: Archive, document: str) -> Document:
    return Document(partial(archive.open, document))


def _parse(archive: Archive, read: Read) -> Iterator[Record]:
    try:
        yield from adapter_named(read.adapter).parse(archived_document(archive, read.document))
    except BadDocumentError as error:
        raise PipelineError(f"cannot read {read.location} back from the archive: {error}") from error
