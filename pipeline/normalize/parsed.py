"""Parse archived replies and files into records. The API often repeats a reply, so a reply's records are cached."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import Any

from schemas.errors import BadDocumentError, PipelineError
from schemas.logs import LogRecord, Read
from schemas.records import Record
from sources.files.document import Document
from sources.registry import adapter_named
from warehouse.archive.packs import Archive

# The limit on the total size of the replies whose records are cached. Reading the whole site once gives about half.
_CACHE_BYTES = 48 * 10**6


class CachedRecords(list[Record]):
    """The records of a reply. `cache` keeps values computed from them, such as hashes, in case the reply repeats."""

    def __init__(self, records: Iterable[Record]) -> None:
        super().__init__(records)
        self.cache: dict[Hashable, tuple[Any, object]] = {}


class ParsedDocuments:
    """Caches a reply's records only while the same reply is due to appear again in the archive's log.

    So that it can count the repeats, first pass each LogRecord (a line of that log) to `expect`.
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._reads_left: Counter[tuple[str, str]] = Counter()  # By adapter and document.
        self._cached: dict[tuple[str, str], CachedRecords] = {}
        self._cached_bytes = 0

    def expect(self, log_record: LogRecord) -> None:
        if log_record.origin == "live":
            self._reads_left.update((read.adapter, read.document) for read in log_record.reads)

    def of(self, log_record: LogRecord) -> Iterator[Iterable[Record]]:
        """The records of each read in the log record. A file's records are streamed, since it may be large."""
        return map(self._of_reply if log_record.origin == "live" else self._parse, log_record.reads)

    def _of_reply(self, read: Read) -> CachedRecords:
        key = read.adapter, read.document
        if key in self._cached:
            records = self._cached.pop(key)
            self._cached_bytes -= self._archive.size_of(read.document)
        else:
            records = CachedRecords(self._parse(read))
        if (left := self._reads_left.pop(key, 0) - 1) > 0:
            self._reads_left[key] = left
            if (cached_bytes := self._cached_bytes + self._archive.size_of(read.document)) <= _CACHE_BYTES:
                self._cached[key], self._cached_bytes = records, cached_bytes
        return records

    def _parse(self, read: Read) -> Iterator[Record]:
        try:
            yield from adapter_named(read.adapter).parse(archived_document(self._archive, read.document))
        except BadDocumentError as error:
            raise PipelineError(f"cannot read {read.location} back from the archive: {error}") from error


def archived_document(archive: Archive, document: str) -> Document:
    return Document(partial(archive.open, document))
