"""Unpack zstd frames one at a time, so that a damaged frame does not make the other frames unreadable."""

import mmap
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import zstandard

_STEP_BYTES = 4096  # Small, since one step may unpack to thousands of times its size.
_LIKELY_LINE_BYTES = range(64, 2**26)


class Unpacked(NamedTuple):
    content: bytes
    stored_bytes: int  # The file's length, not counting an incomplete last frame that a crash left.


def unpack_frame(stored: bytes | mmap.mmap, position: int, end: int, take: Callable[[bytes], object]) -> int | None:
    """Pass a frame's content to `take`. Returns the frame's end offset, or None if cut off. Damage raises ZstdError."""
    frame = zstandard.ZstdDecompressor().decompressobj()
    for start in range(position, end, _STEP_BYTES):
        stop = min(end, start + _STEP_BYTES)
        take(frame.decompress(stored[start:stop]))
        if frame.eof:
            return stop - len(frame.unused_data)
    return None


def pack_line(text: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=9, write_checksum=True).compress(text)


@lru_cache(maxsize=1)  # A job asks several times where a log ends.
def unpack_lines(stored: bytes) -> Unpacked:
    """Unpack a file that has one frame per line. Each damaged stretch becomes a line of zero bytes."""
    lines, done, position = [], 0, 0
    while (position := stored.find(zstandard.FRAME_HEADER, position)) >= 0:
        chunks: list[bytes] = []
        end = None
        with suppress(zstandard.ZstdError):
            end = unpack_frame(stored, position, len(stored), chunks.append)
        if end is None:
            position += 1
            continue
        if position > done:
            lines.append(_damaged_line(stored[done:position]))
        lines += chunks
        done = position = end
    if not _is_cut_off(stored[done:]):
        lines.append(_damaged_line(stored[done:]))
        done = len(stored)
    return Unpacked(b"".join(lines), done)


def _damaged_line(frame: bytes) -> bytes:
    """Zeros in place of a damaged line, as long as its frame header says, so that later lines keep their offsets."""
    length = 0
    with suppress(zstandard.ZstdError):
        length = zstandard.frame_content_size(frame)
    return bytes((length if length in _LIKELY_LINE_BYTES else _LIKELY_LINE_BYTES.start) - 1) + b"\n"


def _is_cut_off(tail: bytes) -> bool:
    """Whether the tail is only an unfinished write: the start of a frame, which a power cut may pad with zeros."""
    try:
        unpack_frame(tail, 0, len(tail.rstrip(b"\0")), lambda _: None)
    except zstandard.ZstdError:
        return False
    return True
