"""Check the files of a data directory against their checksums and hashes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from schemas.logs import FeedBatch, JobRecord, StoredDocument
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.releases import publishing
from warehouse.releases.lost_ends import IF_INTENDED, has_lost_events, has_lost_reads, jobs_named_by, journal_losses
from warehouse.releases.reader import intact_copy

_BAD_LINE = "the line does not match its checksum"


class ArchiveChecks:
    """Checks one scan of the read log (the list of archived replies), since a running job may add lines meanwhile."""

    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir
        self._archive = Archive(data_dir)
        self._log_faults: list[tuple[str, str]] = []
        self.stored: dict[str, StoredDocument] = {}
        self._jobs: set[str] = set()
        self._release = intact_copy(data_dir.private_copy())  # The warehouse file, or None if it is damaged.
        unstored = []
        for offset, log_record in self._archive.log.scan():
            if log_record is None:
                self._log_faults.append((self._archive.log.place_of(offset), _BAD_LINE))
                continue
            self._jobs |= jobs_named_by([log_record])
            self.stored.update((stored.document, stored) for stored in log_record.stored)
            unstored += [(offset, read.document) for read in log_record.reads if read.document not in self.stored]
        for offset, document in unstored:
            # Tested after the scan, since `pipeline repair` logs a recovered reply after the lines that refer to it.
            if document not in self.stored:
                where = self._archive.log.place_of(offset)
                self._log_faults.append((where, f"it names document {document}, which no pack holds"))

    def check_read_log(self) -> Iterator[tuple[str, str]]:
        yield from self._log_faults
        if self._release and has_lost_reads(self._data_dir, self._release):
            size, had = self._archive.log.size(), self._release.progress.log_offset
            fault = f"it has {size:,} bytes, but the warehouse was built from {had:,}"
            yield str(self._archive.log.path), f"{fault}; {IF_INTENDED}"

    def check_journal(self) -> Iterator[tuple[str, str]]:
        yield from _bad_lines(LineLog(self._data_dir.journal, JobRecord))
        for loss in journal_losses(self._data_dir, self._release, self._jobs):
            yield str(self._data_dir.journal), loss

    def check_feed(self) -> Iterator[tuple[str, str]]:
        yield from _bad_lines(LineLog(self._data_dir.feed_log, FeedBatch))
        if self._release and has_lost_events(self._data_dir, self._release):
            yield str(self._data_dir.feed_log), "it lacks events that were published; the next job puts them back"

    def check_documents(self) -> Iterator[tuple[str, str]]:
        packs = map(self._archive.pack_path, {stored.pack for stored in self.stored.values()})
        missing = {pack.name: pack for pack in sorted(packs) if not pack.exists()}
        yield from ((str(pack), "the pack is missing") for pack in missing.values())
        for stored in self.stored.values():
            try:
                if stored.pack not in missing:
                    self._archive.check(stored)
            except DamagedArchiveError as error:
                yield stored.document, error.fault


def _bad_lines(log: LineLog[Any]) -> Iterator[tuple[str, str]]:
    return ((log.place_of(offset), _BAD_LINE) for offset, line in log.scan() if line is None)


def check_private_copy(data_dir: DataDir) -> Iterator[tuple[str, str]]:
    with suppress(FileNotFoundError):  # A job has just published a newer warehouse and deleted the old copy.
        if (copy := data_dir.private_copy()) and not publishing.matches_name(copy):
            yield str(copy), "its bytes do not match the hash in its name; run `pipeline rebuild`"


def check_published(data_dir: DataDir) -> Iterator[tuple[str, str]]:
    if data_dir.repair_mark.exists():
        yield str(data_dir.warehouse), "a repair was stopped before it had published; run `pipeline repair` again"
    release = data_dir.warehouse.resolve()
    if not release.is_file():
        fault = "it is missing"
    elif publishing.is_written_to(release, data_dir.warehouse, data_dir.private_copy()):
        fault = f"{release.name} no longer matches the hash that it was published with"
    else:
        return
    yield str(data_dir.warehouse), f"{fault}; `pipeline refresh` or the next job publishes a clean copy"
