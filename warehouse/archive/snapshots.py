"""A snapshot names the read log from its start up to some entry, by a chain of hashes over what each entry read.

People cite these names, so what goes into the hash must never change.
"""

import hashlib
from itertools import takewhile
from typing import NamedTuple

import orjson

from schemas.logs import Entry
from warehouse.archive.line_log import LineLog

DIGITS = 16


class Snapshot(NamedTuple):
    name: str = "0" * DIGITS
    log_offset: int = 0  # Where the entry after its last one begins.


def snapshot_through(log: LineLog[Entry], offset: int, earlier: Snapshot) -> Snapshot:
    """The one that ends with the entry at this offset. `earlier` saves reading the log from its start."""
    name = earlier.name
    for _, entry in takewhile(lambda line: line[0] <= offset, log.read(earlier.log_offset)):
        name = _chained(name, entry)
    return Snapshot(name, log.end_of(offset))


def find_snapshot(log: LineLog[Entry], wanted: str) -> Snapshot | None:
    """None if the log never had these reads, or has lost one of them."""
    name = Snapshot().name
    if name == wanted:
        return Snapshot()
    for offset, entry in log.read():
        if (name := _chained(name, entry)) == wanted:
            return Snapshot(name, log.end_of(offset))
    return None


def _chained(name: str, entry: Entry) -> str:
    """Where a document is stored is no part of it, since a repair may move one."""
    reads = [[read.document, read.read_at.isoformat()] for read in entry.reads]
    note = entry.note and [entry.note.submission_id, entry.note.kind, entry.note.text]
    text = orjson.dumps([name, entry.job_id, entry.logged_at.isoformat(), reads, note])
    return hashlib.sha256(text).hexdigest()[:DIGITS]
