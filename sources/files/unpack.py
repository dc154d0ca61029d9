"""Stream the bytes of a file or a reply, unpacked if it is gzip or zstd."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, Literal, cast

import zstandard

from schemas.errors import BadDocumentError

_CHUNK_BYTES = 2**16
_ZSTD_INPUT_BYTES = 128  # Small, because at zstd's highest ratio even 128 bytes unpack to a few MiB.
_GZIP = re.compile(rb"\x1f\x8b")
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # A frame of data, or a skippable one.

Packing = Literal["gzip", "zstd"]


def unpacked_chunks(open_bytes: Callable[[], BinaryIO]) -> Iterator[bytes]:
    try:
        with io.BufferedReader(cast(io.RawIOBase, open_bytes())) as stream:
            if _ZSTD.match(stream.peek()):
                yield from unpack(stream, "zstd")
            elif _GZIP.match(stream.peek()):
                yield from unpack(stream, "gzip")
            else:
                yield from _chunks(stream)
    except OSError as error:
        raise BadDocumentError(f"cannot be read: {error.strerror or error}") from error


def unpack(stream: BinaryIO, packing: Packing) -> Iterator[bytes]:
    """Decompress all gzip members or zstd frames, in chunks. Raises BadDocumentError if any is truncated or damaged."""
    try:
        yield from _zstd_chunks(stream) if packing == "zstd" else _chunks(gzip.GzipFile(fileobj=stream))
    except EOFError as error:
        raise BadDocumentError(f"truncated: the {packing} data ends early") from error
    except (gzip.BadGzipFile, zlib.error, zstandard.ZstdError) as error:
        raise BadDocumentError(f"the {packing} data is damaged ({error})") from error


def _chunks(reader: io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: reader.read1(_CHUNK_BYTES), b"")


def _zstd_chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Decompress frame by frame, because zstandard's own reader takes a truncated frame for the end of the file."""
    frame = None
    while packed := stream.read(_ZSTD_INPUT_BYTES):
        while packed := packed if frame else packed.lstrip(b"\0"):  # Tapes and some servers pad with zeros.
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(packed)
            packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError
