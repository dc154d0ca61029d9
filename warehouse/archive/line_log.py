"""An append-only JSON Lines file in which each line carries its own checksum."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from schemas.errors import PipelineError
from schemas.logs import Line
from warehouse.durable import sync

LineT = TypeVar("LineT", bound=Line)

_FRAME = b'{"crc32":"%08x","line":%s}\n'
_BODY_START = len(b'{"crc32":"00000000","line":')


class DamagedArchiveError(PipelineError):
    """Archived bytes are not what was written."""


class LineLog(Generic[LineT]):
    """A line is known by its offset. A last line without its newline was cut off by a crash and does not count."""

    def __init__(self, path: Path, model: type[LineT]) -> None:
        self.path = path
        self._model = model

    def size(self) -> int:
        """The offset of the next line."""
        if not self.path.exists():
            return 0
        with self.path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            while end:
                start = file.seek(max(0, end - 4096))
                if (newline := file.read(end - start).rfind(b"\n")) >= 0:
                    return start + newline + 1
                end = start
        return 0

    def append(self, line: LineT) -> int:
        body = line.model_dump_json(exclude_defaults=True).encode()
        offset = self.size()
        with self.path.open("ab") as file:
            file.truncate(offset)
            file.write(_FRAME % (zlib.crc32(body), body))
            file.flush()
            os.fsync(file.fileno())
        if offset == 0:
            sync(self.path.parent)
        return offset

    def read(self, start: int = 0) -> Iterator[tuple[int, LineT]]:
        for offset, line in self.scan(start):
            if line is None:
                raise DamagedArchiveError(f"{self.path} is damaged at byte {offset}; restore it from a backup")
            yield offset, line

    def at(self, offset: int) -> LineT:
        return next(self.read(offset))[1]

    def undamaged(self, start: int = 0) -> Iterator[LineT]:
        return (line for _, line in self.scan(start) if line is not None)

    def scan(self, start: int = 0) -> Iterator[tuple[int, LineT | None]]:
        """Like `read`, with None for each damaged line."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            offset = file.seek(start)
            for text in file:
                if text.endswith(b"\n"):
                    yield offset, self._decode(text)
                offset += len(text)

    def _decode(self, text: bytes) -> LineT | None:
        body = text[_BODY_START:-2]
        if text != _FRAME % (zlib.crc32(body), body):
            return None
        try:
            return self._model.model_validate_json(body)
        except ValidationError:
            return None
