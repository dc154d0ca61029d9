"""A file as adapters see it: text or JSON values, however it was compressed, encoded or laid out."""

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
_JSON_START = re.compile(r'(?:(?:null|true|false|[-\d.]+|".*") *\n\s*)*+[\[{]')  # JSON Lines may open with junk.
_KEY = re.compile(r'"(\w{1,64})"\s*:')


@dataclass(frozen=True, slots=True)
class Opening:
    """How a document begins as JSON; all empty if it is some other text."""

    values: list[Any]
    fault: BadDocumentError | None  # The error that stopped the reading of the first values.
    keys: list[str]  # Set only after a fault: every key in the document's head, at any depth.


class Document:
    """Only the beginning is read until more is asked for. Faults are raised as BadDocumentError."""

    def __init__(self, open_bytes: Callable[[], BinaryIO]) -> None:
        """`open_bytes` gives a fresh stream of the raw bytes at each call. It need not be seekable."""
        self._open_bytes = open_bytes

    @classmethod
    def of_path(cls, path: Path | str) -> Self:
        return cls(lambda: Path(path).open("rb"))

    @cached_property
    def head(self) -> str:
        """The beginning without leading blanks, for recognition only: what cannot be decoded is replaced."""
        start = bytearray()
        try:
            for chunk in unpacked_chunks(self._open_bytes):
                start += chunk
                if len(start) >= _OPENING_BYTES:
                    break
        except BadDocumentError:
            return ""  # Damaged compression may have garbled it. `opening` has the fault.
        return decode(bytes(start[:_OPENING_BYTES]), "replace").lstrip(BLANKS)

    @cached_property
    def opening(self) -> Opening:
        """The first JSON values, for recognition."""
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
        """The JSON values with their lines. An array at the top level stands for its elements."""
        return json_items(self._whole_text)

    def text(self) -> str:
        """The whole text, for a format that is not JSON."""
        return decode(self.content())

    def content(self) -> bytes:
        """The unpacked bytes of a document that is no larger than a reply or a page may be."""
        return b"".join(self._chunks(MAX_REPLY_BYTES, f"{MAX_REPLY_BYTES / 2**20:g} MiB for one page"))

    @cached_property
    def _whole_text(self) -> str:
        chunks = partial(self._chunks, MAX_FILE_BYTES, f"{MAX_FILE_BYTES / 2**30:g} GiB for an unpacked file")
        for _ in chunks():  # A file past the limit is refused before it fills the memory.
            pass
        return decode(b"".join(chunks()))

    def _chunks(self, limit: int, limit_name: str) -> Iterator[bytes]:
        size = 0
        for chunk in unpacked_chunks(self._open_bytes):
            size += len(chunk)
            if size > limit:
                raise LimitError(f"larger than the limit of {limit_name}")
            yield chunk
