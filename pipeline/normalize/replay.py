"""Apply the archive to the facts: the entries that the last release lacks, or all of them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from pipeline.normalize.normalizer import Normalizer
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

    def catch_up(self, quiet_until: int) -> None:
        """Apply what was logged after the base, as by a job that was killed. Up to `quiet_until` there is no news."""
        assert self.base and self._connection
        self._archive.learn(StoredDocument(**row) for row in stream_rows(self._connection, "from facts.documents"))
        for offset, entry in self._archive.log.read(self.base.progress.log_offset):
            if offset < quiet_until:
                self._add_documents(entry.stored)
            else:
                self.add(offset, entry)

    def replay(self) -> None:
        """Apply the whole archive."""
        offsets = []
        for offset, entry in self._archive.log.read():
            offsets.append(offset)
            self._add_documents(entry.stored)
            if entry.origin == "dated":
                self.known.files.dates.update(read.read_at for read in entry.reads)
        for offset in offsets:
            entry = self._archive.log.at(offset)
            self.normalizer.apply(offset, entry, parse_entry(self._archive, entry))

    def add(self, offset: int, entry: Entry, parsed: Iterable[Iterable[Record]] | None = None) -> None:
        """Apply the newest entry of the log. `parsed` saves reading its documents back."""
        if entry.origin == "dated":
            # Live reads after its date were dropped as repeats, but now they are news.
            first_live_at = min((content.read_at for content in self.known.contents.values()), default=None)
            self.is_in_order &= first_live_at is None or all(read.read_at <= first_live_at for read in entry.reads)
        self._add_documents(entry.stored)
        self.normalizer.apply(offset, entry, parse_entry(self._archive, entry) if parsed is None else parsed)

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
