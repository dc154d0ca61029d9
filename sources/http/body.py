"""Read a reply's body within a size limit, decompressing it with the code that is used for files.

The decoder of httpx is avoided: it reads only the first gzip member, accepts a truncated stream, and inflates a whole
chunk at once, however large the result.
"""

import io
from collections.abc import Iterator
from typing import Any

import httpx

from schemas.errors import BadDocumentError, LimitError
from sources.files.unpack import Packing, unpack
from sources.http.errors import RequestError, TransientError

_PACKINGS: dict[str, Packing] = {"gzip": "gzip", "x-gzip": "gzip", "zstd": "zstd"}
# Content-Encoding values that we cannot decode. Unknown values are ignored, since servers send such things as `utf-8`.
_UNREADABLE = frozenset({"br", "compress", "deflate"})
_MAX_PACKINGS = 3


def body_chunks(response: httpx.Response, limit: int, what: str) -> Iterator[bytes]:
    """`limit` applies to the bytes as sent and after each decompression. `what` names the body in the error."""
    refusal = LimitError(f"larger than the limit of {limit // 2**20} MiB for {what}")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise refusal
    chunks = _within(limit, response.iter_raw(), refusal)
    for packing in reversed(_packings(response.headers)):
        chunks = _within(limit, unpack(io.BufferedReader(_ChunkReader(chunks)), packing), refusal)
    try:
        yield from chunks
    except LimitError:
        raise
    except BadDocumentError as damage:
        raise TransientError(str(damage)) from None


def _packings(headers: httpx.Headers) -> list[Packing]:
    labels = [label.lower() for label in headers.get_list("content-encoding", split_commas=True)]
    if unreadable := _UNREADABLE.intersection(labels):
        raise RequestError(f"the reply is packed with {min(unreadable)}, although only gzip was asked for")
    packings = [_PACKINGS[label] for label in labels if label in _PACKINGS]
    if len(packings) > _MAX_PACKINGS:
        raise LimitError(f"packed more than the limit of {_MAX_PACKINGS} times")
    return packings


def _within(limit: int, chunks: Iterator[bytes], refusal: LimitError) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise refusal
        yield chunk


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._current.readinto(buffer):
            return size
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)
