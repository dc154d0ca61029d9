"""Give the adapters (one parser per format) a file's text or JSON values, however it was compressed or encoded."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, Self

from schemas.errors import BadDocumentError, LimitError
from schemas.limits import MAX_FILE_BYTES, MAX_REPLY_BYTES
from sources.files.encoding import decode
from sources.files.json_values import BLANKS, Item, json_items
from sources.files.unpack import unpacked_chunks

_OPENING_BYTES = 2**18
_OPENING_VALUES = 100
# Text that starts with an object or an array, perhaps after stray lines such as `null` in a JSON Lines file.
_JSON_START = re.compile(r'(?:(?:null|true|false|[-\d.]+|".*") *\n\s*)*+[\[{]')
_KEY = re.compile(r'"(\w{1,64})"\s*:')


@dataclass(frozen=True, slots=True)
class Opening:
    """The first JSON values of a document, by which adapters recognise its format. Empty if the text is not JSON."""

    values: list[Any]
    fault: BadDocumentError | None  # The error that stopped the reading of the first values.
    keys: list[str]  # Set only after a fault: every key in the document's head, at any depth.


class Document:
    """Reads lazily, so `head` costs little even for a large file. Unreadable content raises BadDocumentError."""

    def __init__(self, open_bytes: Callable[[], BinaryIO]) -> None:
        """`open_bytes` gives a fresh stream of the raw bytes at each call. It need not be seekable."""
        self._open_bytes = open_bytes

    @classmethod
    def of_path(cls, path: Path | str) -> Self:
        return cls(lambda: Path(path).open("rb"))

    @cached_property
    def head(self) -> str:
        """The start of the text, for recognising the format. Leading blanks are dropped and bad bytes replaced."""
        start = bytearray()
        try:
            for chunk in unpacked_chunks(self._open_bytes):
                start += chunk
                if len(start) >= _OPENING_BYTES:
                    break
        except BadDocumentError:
            return ""  # The bytes so far may be garbled by damaged compression. `opening.fault` has the error.
        return decode(bytes(start[:_OPENING_BYTES]), "replace").lstrip(BLANKS)

    @cached_property
    def opening(self) -> Opening:
        values: list[Any] = []
        if not self.head or _JSON_START.match(self.head):
            try:
                for item in self.items():
                    values.append(item.value)
                    if len(values) == _OPENING_VALUES or item.end > _OPENING_BYTES:
                        break
            except BadDocumentError as fault:
                return Opening(values, fault, _KEY.findall(self.head))
        return Opening(values, None, [])

    def items(self) -> Iterator[Item]:
        """The top-level JSON values, with line numbers. A top-level array gives its elements one by one."""
        return json_items(self._whole_text)

    def text(self) -> str:
        """The whole text, for a format that is not JSON."""
        return decode(self.content())

    def content(self) -> bytes:
        """The unpacked bytes. Raises LimitError above the size limit for one API reply or web page."""
        return b"".join(self._chunks(MAX_REPLY_BYTES, f"{MAX_REPLY_BYTES / 2**20:g} MiB for one page"))

    @cached_property
    def _whole_text(self) -> str:
        chunks = partial(self._chunks, MAX_FILE_BYTES, f"{MAX_FILE_BYTES / 2**30:g} GiB for an unpacked file")
        for _ in chunks():  # This first pass only counts, so a file past the limit never fills the memory.
            pass
        return decode(b"".join(chunks()))

    def _chunks(self, limit: int, limit_name: str) -> Iterator[bytes]:
        size = 0
        for chunk in unpacked_chunks(self._open_bytes):
            size += len(chunk)
            if size > limit:
                raise LimitError(f"larger than the limit of {limit_name}")
            yield chunk
