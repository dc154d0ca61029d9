"""What an adapter provides. Register new ones in `sources.registry`."""

from collections.abc import Iterator
from typing import Protocol

from schemas.records import Record
from sources.files.document import Document
from sources.source import Source


class Adapter(Protocol):
    """Reads one format. Parsing depends on the bytes alone, since `rebuild` repeats it from the archive."""

    @property
    def name(self) -> str:
        """Written to the archive's log, so it never changes."""

    @property
    def source(self) -> Source:
        """Whose word this is, with its title and links."""

    @property
    def authority(self) -> int:
        """Where two formats describe one thing, the higher number wins, however old its read."""

    def recognises(self, document: Document) -> bool:
        """Whether the document is in this format, judged by its beginning. May raise the fault of a broken one."""

    def parse(self, document: Document) -> Iterator[Record]:
        """Yield the records, bad rows as `Rejected`. Raises BadDocumentError if the whole cannot be read."""
