"""The interface of an adapter, a class that parses one input format. Register new adapters in `sources.registry`."""

from collections.abc import Iterator
from typing import Protocol

from schemas.records import Record
from sources.files.document import Document
from sources.source import Source


class Adapter(Protocol):
    """Reads one format. Parsing depends on the bytes alone, since `rebuild` repeats it from the archive."""

    name: str  # The format's name. It is stored in the archive's read log, so it must never change.
    source: Source  # The site that publishes this format.
    authority: int  # When two formats describe the same thing, the higher number wins, even if its read is older.

    def recognises(self, document: Document) -> bool:
        """Whether the document begins like this format. May raise BadDocumentError if it does but is broken."""

    def parse(self, document: Document) -> Iterator[Record]:
        """Yield the records, bad rows as `Rejected`. Raises BadDocumentError if the whole cannot be read."""
