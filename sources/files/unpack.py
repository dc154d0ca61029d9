"""Stream the bytes of a file, unpacked if it is gzip or zstd, within the limit on a file's size."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import zstandard

from schemas.errors import BadDocumentError, LimitError
from schemas.limits import MAX_FILE_BYTES

CHUNK_BYTES = 2**18


@dataclass(frozen=True)
class _Compression:
    name: str
    magic: re.Pattern[bytes]
    new_frame: Callable[[], Any]
    bite: int  # So little input that it unpacks to a few MiB at the format's highest ratio.


_COMPRESSIONS = (
    _Compression("gzip", re.compile(rb"\x1f\x8b"), lambda: zlib.decompressobj(wbits=31), 4096),
    _Compression(
        "zstd",
        re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),  # A frame of data, or a skippable one.
        lambda: zstandard.ZstdDecompressor().decompressobj(),
        128,
    ),
)


def unpacked_chunks(open_bytes: Callable[[], BinaryIO]) -> Iterator[bytes]:
    """Chunks of at least CHUNK_BYTES but for the last. What precedes a fault is yielded before it is raised."""
    try:
        with open_bytes() as stream:
            size = 0
            for chunk in _unpack(_gather(iter(lambda: stream.read(CHUNK_BYTES), b""))):
                size += len(chunk)
                if size > MAX_FILE_BYTES:
                    raise LimitError(f"larger than the limit of {MAX_FILE_BYTES / 2**30:g} GiB for an unpacked file")
                yield chunk
    except OSError as error:
        raise BadDocumentError(f"cannot be read: {error.strerror or error}") from error


def _unpack(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    whole = chain([first], chunks)
    compression = next((each for each in _COMPRESSIONS if each.magic.match(first)), None)
    return _gather(_frames(whole, compression)) if compression else whole


def _frames(chunks: Iterable[bytes], compression: _Compression) -> Iterator[bytes]:
    """Follow the frames one by one: the stream reader of zstandard takes a cut frame for the end of the file."""
    frame = None
    step = compression.bite
    try:
        for bite in (chunk[start : start + step] for chunk in chunks for start in range(0, len(chunk), step)):
            while bite := bite if frame else bite.lstrip(b"\0"):  # Tapes and some servers pad with zeros.
                frame = frame or compression.new_frame()
                yield frame.decompress(bite)
                bite, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except (zlib.error, zstandard.ZstdError) as error:
        raise BadDocumentError(f"the {compression.name} data is damaged ({error})") from error
    if frame:
        raise BadDocumentError(f"truncated: the {compression.name} data ends early")


def _gather(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    try:
        for piece in pieces:
            if not held and len(piece) >= CHUNK_BYTES:
                yield piece
                continue
            held += piece
            if len(held) >= CHUNK_BYTES:
                yield bytes(held)
                held.clear()
    except BadDocumentError:
        yield bytes(held)
        raise
    if held:
        yield bytes(held)
