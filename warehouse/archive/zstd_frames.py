"""Unpack zstd frames one at a time, so that damage to one costs no other."""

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
    stored_bytes: int  # Of the file, without the start of a frame that a crash left at its end.


def unpack_frame(stored: bytes | mmap.mmap, position: int, end: int, take: Callable[[bytes], object]) -> int | None:
    """Give the content to `take`, and return where the frame ends: None if it is cut off. Damage raises ZstdError."""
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
    """The lines of a file that has a frame for each. A line of zeros stands for whatever is damaged."""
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
    """As long as the frame's header says, if that can be read, so that the later lines keep their offsets."""
    length = 0
    with suppress(zstandard.ZstdError):
        length = zstandard.frame_content_size(frame)
    return bytes((length if length in _LIKELY_LINE_BYTES else _LIKELY_LINE_BYTES.start) - 1) + b"\n"


def _is_cut_off(tail: bytes) -> bool:
    """A crash leaves the start of a frame, and a power cut may leave zeros in place of the rest."""
    try:
        unpack_frame(tail, 0, len(tail.rstrip(b"\0")), lambda _: None)
    except zstandard.ZstdError:
        return False
    return True
