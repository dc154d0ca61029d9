"""A file as adapters see it: text or JSON values, however it was compressed, encoded or laid out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

from schemas.errors import BadDocumentError, LimitError
from schemas.limits import MAX_REPLY_BYTES
from sources.files.encoding import decode, detect_encoding
from sources.files.json_values import BLANKS, Item, json_items
from sources.files.unpack import CHUNK_BYTES, unpacked_chunks

_OPENING_VALUES = 100
_JSON_START = re.compile(r'(?:(?:null|true|false|[-\d.]+|".*") *\n\s*)*+[\[{]')  # JSON Lines may open with junk.
_KEY = re.compile(r'"(\w{1,64})"\s*:')


@dataclass(frozen=True, slots=True)
class Opening:
    """How a document begins as JSON; all empty if it is some other text."""

    values: list[Any]
    fault: BadDocumentError | None  # What cut the reading of the first values short.
    keys: list[str]  # After a fault, the keys in the first text at any depth: all that is left to judge by.


class Document:
    """Holds only the beginning, so every reading streams the file again. Faults are raised as BadDocumentError."""

    def __init__(self, open_bytes: Callable[[], BinaryIO]) -> None:
        """`open_bytes` gives a fresh stream of the raw bytes at each call. It need not be seekable."""
        self._open_bytes = open_bytes

    @classmethod
    def of_path(cls, path: Path | str) -> Self:
        return cls(lambda: Path(path).open("rb"))

    @cached_property
    def head(self) -> str:
        """The beginning without leading blanks, for recognition only: what cannot be decoded is replaced."""
        start = [self._start[0][:CHUNK_BYTES]]
        return "".join(decode(start, detect_encoding(start), "replace")).lstrip(BLANKS)

    @cached_property
    def opening(self) -> Opening:
        """The first JSON values, for recognition."""
        values: list[Any] = []
        size = 0
        if not self.head or _JSON_START.match(self.head):
            try:
                for item in self.items():
                    values.append(item.value)
                    size += item.size
                    if len(values) == _OPENING_VALUES or size > CHUNK_BYTES:
                        break
            except BadDocumentError as fault:
                return Opening(values, fault, _KEY.findall(self.head))
        return Opening(values, None, [])

    def items(self) -> Iterator[Item]:
        """The JSON values with their lines. An array at the top level stands for its elements."""
        return json_items(self._texts())

    def text(self) -> str:
        """The whole text, for a format that is not JSON."""
        texts, size = [], 0
        for text in self._texts():
            texts.append(text)
            size += len(text.encode())
            if size > MAX_REPLY_BYTES:
                raise LimitError(f"larger than the limit of {MAX_REPLY_BYTES / 2**20:g} MiB for one page")
        return "".join(texts)

    def _texts(self) -> Iterator[str]:
        return decode(self._chunks(), self._encoding)

    @cached_property
    def _encoding(self) -> str:
        return detect_encoding(self._chunks())

    def _chunks(self) -> Iterator[bytes]:
        first, is_whole = self._start
        return iter([first]) if is_whole else unpacked_chunks(self._open_bytes)

    @cached_property
    def _start(self) -> tuple[bytes, bool]:
        """The first chunk, and whether it is the whole of a sound file, which then is opened only once."""
        chunks = unpacked_chunks(self._open_bytes)
        first = b""
        try:
            first = next(chunks, b"")
            return first, not any(chunks)
        except BadDocumentError:
            return first, False
