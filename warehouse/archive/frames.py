"""Repair a pack, a file with one zstd frame per archived reply or file: scan it for frames, and blank out damage."""

import hashlib
import mmap
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import zstandard

from schemas.logs import StoredDocument
from warehouse.archive.zstd_frames import unpack_frame
from warehouse.durable import rewriting

_SKIPPABLE = struct.Struct("<II")  # The header of a frame that zstd skips: this magic number, and a length.
_SKIPPABLE_MAGIC = 0x184D2A50
_BLANK_BYTES = 2**24


def unlisted_documents(pack: Path, listed: Iterable[StoredDocument]) -> Iterator[StoredDocument]:
    """Yield the intact documents that lie in the parts of the pack that `listed` does not account for."""
    if not (size := pack.stat().st_size):
        return
    with pack.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for position, end in _gaps(listed, size):
            while (position := content.find(zstandard.FRAME_HEADER, position, end)) >= 0:
                found = _document_at(content, pack.name, position, end)
                if found:
                    yield found
                position += found.stored_bytes if found else 1


def blank_all_but(pack: Path, sound: Iterable[StoredDocument]) -> None:
    """Rewrite the pack with only the `sound` frames, each at its old position.

    The space between them is filled with skippable frames, so that `zstd -dc` can read the pack again.
    """
    with pack.open("rb") as old, rewriting(pack) as new:
        for stored in sorted(sound, key=lambda stored: stored.position):
            while (room := stored.position - new.tell() - _SKIPPABLE.size) >= 0:
                length = room if room <= 2 * _BLANK_BYTES else _BLANK_BYTES
                new.write(_SKIPPABLE.pack(_SKIPPABLE_MAGIC, length) + bytes(length))
            new.seek(old.seek(stored.position))
            new.write(old.read(stored.stored_bytes))


def _gaps(listed: Iterable[StoredDocument], size: int) -> Iterator[tuple[int, int]]:
    start = 0
    for stored in sorted(listed, key=lambda stored: stored.position):
        yield start, stored.position
        start = stored.position + stored.stored_bytes
    yield start, size


def _document_at(content: mmap.mmap, pack: str, position: int, end: int) -> StoredDocument | None:
    digest, sizes = hashlib.sha256(), []

    def take(chunk: bytes) -> None:
        digest.update(chunk)
        sizes.append(len(chunk))

    with suppress(zstandard.ZstdError):
        if frame_end := unpack_frame(content, position, end, take):
            return StoredDocument(digest.hexdigest(), pack, position, frame_end - position, sum(sizes))
    return None
