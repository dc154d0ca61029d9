"""Read the archive back as records."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from schemas.errors import BadDocumentError, PipelineError
from schemas.logs import Entry, Read
from schemas.records import Record
from sources.files.document import Document
from sources.json_text import parse_json
from sources.registry import adapter_named
from sources.sol_execbench.replies import parse_reply, unwrap
from warehouse.archive import Archive
from warehouse.line_log import LineLog


def in_time_order(read_log: LineLog[Entry]) -> Iterator[tuple[int, Entry]]:
    """The log's entries, with each dated file moved to its place among the live reads."""
    files = [(offset, entry) for offset, entry in read_log.read() if entry.origin == "dated"]
    dated = deque(sorted(files, key=lambda item: item[1].reads[0].read_at))
    for offset, entry in read_log.read():
        while (
            dated and entry.origin == "live" and entry.reads and dated[0][1].reads[0].read_at < entry.reads[0].read_at
        ):
            yield dated.popleft()
        if entry.origin != "dated":
            yield offset, entry
    yield from dated


def parse_archived(archive: Archive, entry: Entry) -> Iterator[Iterable[Record]]:
    return (_parse(archive, read, entry.origin == "live") for read in entry.reads)


def archived_document(archive: Archive, document: str) -> Document:
    return Document(partial(archive.open, document))


def _parse(archive: Archive, read: Read, is_live: bool) -> Iterator[Record]:
    try:
        if is_live:  # Exactly as it was parsed on arrival.
            with archive.open(read.document) as stream:
                yield from parse_reply(unwrap(parse_json(stream.read())))
        else:
            yield from adapter_named(read.adapter).parse(archived_document(archive, read.document))
    except BadDocumentError as error:
        raise PipelineError(f"cannot read {read.location} back from the archive: {error}") from error
