"""Read the archive back as records."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial

from schemas.errors import BadDocumentError, PipelineError
from schemas.logs import Entry, Read
from schemas.records import Record
from sources.files.document import Document
from sources.json_text import parse_json
from sources.registry import adapter_named
from sources.sol_execbench.replies import parse_reply, unwrap
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive


def is_among_live_reads(entry: Entry, first_live_at: datetime | None) -> bool:
    """Whether it is a file dated after the first live read."""
    return entry.origin == "dated" and first_live_at is not None and entry.reads[0].read_at > first_live_at


def in_time_order(read_log: LineLog[Entry]) -> Iterator[tuple[int, Entry]]:
    """The log's entries, with each file that is dated among the live reads moved to its place there."""
    live_times = (entry.reads[0].read_at for _, entry in read_log.read() if entry.origin == "live" and entry.reads)
    first_live_at = next(live_times, None)
    moved = {offset: entry for offset, entry in read_log.read() if is_among_live_reads(entry, first_live_at)}
    waiting = deque(sorted((entry.reads[0].read_at, offset) for offset, entry in moved.items()))
    for offset, entry in read_log.read():
        while waiting and entry.origin == "live" and entry.reads and waiting[0][0] < entry.reads[0].read_at:
            yield waiting[0][1], moved[waiting.popleft()[1]]
        if offset not in moved:
            yield offset, entry
    yield from ((offset, moved[offset]) for _, offset in waiting)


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
