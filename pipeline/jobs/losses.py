"""List what damage to the archive has destroyed, for `repair` to report.

A read is one reply or file that was archived. Each line of the read log holds some reads or a user's note.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple

import duckdb

from schemas.logs import Read
from warehouse.archive.damage import Damage
from warehouse.archive.line_log import LineLog
from warehouse.cursors import stream_rows
from warehouse.releases.reader import PrivateCopy, open_copy

_READ = re.compile(r'\{"document":')
_LINE_IS_LOST = "its line of the log is damaged or missing"


class Loss(NamedTuple):
    kind: Literal["read", "note", "log line", "journal line", "feed line"]
    location: str
    read_at: datetime | None = None
    document: str | None = None
    detail: str | None = None


def losses_of(damage: Damage, release: PrivateCopy | None) -> list[Loss]:
    """Work out what was lost, from the last release (the published warehouse) and from the damaged bytes.

    A read or note is lost if the release has it and no undamaged line of the read log does. The release lacks the reads
    that brought nothing new, so those are parsed from whatever text of a damaged line is still legible.
    """
    reads = {(row["job_id"], row["location"], row["document"]): row for row in _facts(release, "reads")}
    notes = {row["note_id"]: row for row in _facts(release, "notes")}
    losses = []
    for _, log_record in damage.log_records():
        if log_record.note:
            # Match notes by their text. The warehouse may have corrected their times for a wrong clock.
            said = (log_record.note.submission_id, log_record.note.text)
            notes.pop(next((key for key, row in notes.items() if (row["submission_id"], row["text"]) == said), 0), None)
        for read in log_record.reads:
            reads.pop((log_record.job_id, read.location, read.document), None)
            if read.document in damage.lost_documents:
                losses.append(
                    Loss("read", read.location, read.read_at, read.document, "its document is damaged or missing")
                )
    known = [Loss("read", row["location"], row["read_at"], row["document"], _LINE_IS_LOST) for row in reads.values()]
    losses += known
    for offset, text in _damaged_stretches(damage.log):
        for legible in _reads_within(text):
            if same := next((other for other in known if _is_same(legible, other)), None):
                known.remove(same)
            else:
                losses.append(legible)
        losses.append(Loss("log line", damage.log.place_of(offset), detail=f"{len(text):,} bytes"))
    for note in notes.values():
        detail = "{kind}: {text}".format_map(note)
        losses.append(Loss("note", f"submission {note['submission_id']}", note["noted_at"], detail=detail))
    for offset, text in _damaged_stretches(damage.journal):
        losses.append(Loss("journal line", damage.journal.place_of(offset), detail=f"{len(text):,} bytes"))
    if release is None:  # A release holds every event of the news feed, so events are lost only without it.
        for offset, text in _damaged_stretches(damage.feed):
            losses.append(Loss("feed line", damage.feed.place_of(offset), detail=f"{len(text):,} bytes"))
    return sorted(losses, key=lambda loss: loss.read_at or datetime.max)


def _facts(release: PrivateCopy | None, table: str) -> Iterator[dict[str, Any]]:
    if release:
        # The release of another version may lay out its facts in another way.
        with open_copy(release.path) as connection, suppress(duckdb.CatalogException):
            yield from stream_rows(connection, f"from facts.{table} order by 1")


def _damaged_stretches(log: LineLog[Any]) -> Iterator[tuple[int, bytes]]:
    """The offset and bytes of each damaged stretch. Adjacent bad lines are joined, as damage may split a line."""
    start, stretch = 0, bytearray()
    for offset, piece in log.salvage():
        if isinstance(piece, bytes):
            if offset != start + len(stretch):
                if stretch:
                    yield start, bytes(stretch)
                start, stretch = offset, bytearray()
            stretch += piece
    if stretch:
        yield start, bytes(stretch)


def _reads_within(text: bytes) -> Iterator[Loss]:
    characters = text.decode(errors="replace")
    for found in _READ.finditer(characters):
        with suppress(ValueError):
            read = Read.model_validate(json.JSONDecoder().raw_decode(characters, found.start())[0])
            yield Loss("read", read.location, read.read_at, read.document, "as its damaged line of the log has it")


def _is_same(read: Loss, other: Loss) -> bool:
    """Whether two of location, time and document match. The third may be the damaged field."""
    return (read.location == other.location) + (read.read_at == other.read_at) + (read.document == other.document) >= 2
