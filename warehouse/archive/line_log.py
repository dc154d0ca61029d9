"""An append-only JSON Lines file in which each line carries its own checksum."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

from pydantic import ValidationError

from schemas.errors import PipelineError
from schemas.logs import Line
from warehouse.durable import rewriting, sync

LineT = TypeVar("LineT", bound=Line)

REPAIR_ADVICE = "restore the archive from a backup, or run `pipeline repair` to go on with what is left"

_FRAME = b'{"crc32":"%08x","line":%s}\n'
_FRAME_START = re.compile(rb'\{"crc32":"[0-9a-f]{8}","line":')
_BODY_START = len(b'{"crc32":"00000000","line":')
_FILLER = b"null"  # Padded with spaces, it takes the place of what was lost, so that other lines keep their offsets.


class DamagedArchiveError(PipelineError):
    """Archived bytes are not what was written."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault}: {REPAIR_ADVICE}")
        self.fault = fault


class LineLog(Generic[LineT]):
    """A line is known by its offset. The start of a line at the end was cut off by a crash and does not count."""

    def __init__(self, path: Path, model: type[LineT]) -> None:
        self.path = path
        self._model = model

    def size(self) -> int:
        """The offset of the next line."""
        if not self.path.exists():
            return 0
        with self.path.open("rb") as file:
            start = file.seek(_after_last_newline(file))
            tail = file.readline()
        return start if _is_cut_off(tail) else start + len(tail)

    def append(self, line: LineT) -> int:
        offset = self.size()
        with self.path.open("ab") as file:
            file.truncate(offset)
            file.write(_encode(line))
            file.flush()
            os.fsync(file.fileno())
        if offset == 0:
            sync(self.path.parent)
        return offset

    def read(self, start: int = 0) -> Iterator[tuple[int, LineT]]:
        for offset, line in self.scan(start):
            if line is None:
                raise DamagedArchiveError(f"{self.path} is damaged at byte {offset}")
            yield offset, line

    def at(self, offset: int) -> LineT:
        return next(self.read(offset))[1]

    def end_of(self, offset: int) -> int:
        """The offset of the line after the one at `offset`."""
        return offset + len(next(self._texts(offset))[1])

    def undamaged(self, start: int = 0) -> Iterator[LineT]:
        return (line for _, line in self.scan(start) if line is not None)

    def scan(self, start: int = 0) -> Iterator[tuple[int, LineT | None]]:
        """Like `read`, with None for each damaged line."""
        for offset, text in self._texts(start):
            body = _body_of(text)
            if not _is_filler(body):
                yield offset, self._decode(body)

    def salvage(self) -> Iterator[tuple[int, LineT | bytes]]:
        """Each sound line, even one whose newline is damaged, and as bytes whatever lies between them."""
        for offset, text in self._texts(0):
            whole = _body_of(text)
            done = 0
            for start, end, body in _lines_within(text) if whole is None else [(0, len(text), whole)]:
                if start > done:
                    yield offset + done, text[done:start]
                if not _is_filler(body):
                    yield offset + start, self._decode(body) or text[start:end]
                done = end
            if done < len(text):
                yield offset + done, text[done:]

    def rewrite(self, lines: Iterable[tuple[int, LineT]]) -> None:
        """Replace the log with these lines, each at its offset if there is room."""
        size = self.size()
        with rewriting(self.path) as file:
            for offset, line in lines:
                _fill(file, offset)
                file.write(_encode(line))
            _fill(file, size)

    def restore_newlines(self) -> None:
        """Undo the CRLF of a checkout by git, so that each line has the offset that it was written at."""
        first = next((text for _, text in self._texts(0) if _body_of(text)), b"")
        if first.endswith(b"\r\n"):
            with rewriting(self.path) as file:
                file.writelines(text.replace(b"\r\n", b"\n") for _, text in self._texts(0))

    def _texts(self, start: int) -> Iterator[tuple[int, bytes]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            offset = file.seek(start)
            for text in file:
                if _is_cut_off(text):
                    return
                yield offset, text
                offset += len(text)

    def _decode(self, body: bytes | None) -> LineT | None:
        try:
            return None if body is None else self._model.model_validate_json(body)
        except ValidationError:
            return None


def _encode(line: Line) -> bytes:
    return _frame(line.model_dump_json(exclude_defaults=True).encode())


def _frame(body: bytes) -> bytes:
    return _FRAME % (zlib.crc32(body), body)


def _body_of(text: bytes) -> bytes | None:
    """None unless the text is one line that matches its checksum."""
    if text.endswith(b"\r\n"):
        text = text[:-2] + b"\n"
    body = text[_BODY_START:-2]
    return body if text == _frame(body) else None


def _is_filler(body: bytes | None) -> bool:
    return body is not None and body.startswith(_FILLER)


def _fill(file: BinaryIO, until: int) -> None:
    room = until - file.tell() - len(_frame(b""))
    if room >= len(_FILLER):
        file.write(_frame(_FILLER.ljust(room)))


def _lines_within(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The start, end and body of each line that matches its checksum, whichever byte stands for its newline."""
    characters = text.decode("latin-1")  # One for each byte.
    for start in (found.start() for found in _FRAME_START.finditer(text)):
        with suppress(ValueError):
            _, end = json.JSONDecoder().raw_decode(characters, start)
            if body := _body_of(text[start:end] + b"\n"):
                yield start, end + 1, body


def _is_cut_off(text: bytes) -> bool:
    """A crash leaves the start of a line. A whole line with another byte for its newline is damage."""
    return not text.endswith(b"\n") and not any(_lines_within(text[:-1]))


def _after_last_newline(file: BinaryIO) -> int:
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - 4096))
        if (newline := file.read(end - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0
