"""An append-only log of JSON lines, in which each line carries its own checksum."""

import json
import os
import re
import sys
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, takewhile, zip_longest
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

from pydantic import ValidationError

from schemas.errors import PipelineError
from schemas.logs import Line
from warehouse.archive import segments
from warehouse.archive.segments import Segment, segment_at, segments_of, write_segments

LineT = TypeVar("LineT", bound=Line)

REPAIR_ADVICE = "restore the archive from a backup, or run `pipeline repair` to go on with what is left"

_FRAME = b'{"crc32":"%08x","line":%s}\n'
_FRAME_START = re.compile(rb'\{"crc32":"[0-9a-f]{8}","line":')
_BODY_START = len(b'{"crc32":"00000000","line":')
_FILLER = b"null"  # A filler line, padded with spaces, replaces lost lines so that later offsets stay the same.
_LEAST_LINE_BYTES = _BODY_START + len(_FILLER) + len(b"}\n")


class DamagedArchiveError(PipelineError):
    """Archived bytes are not what was written."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault}: {REPAIR_ADVICE}")
        self.fault = fault


class LineLog(Generic[LineT]):
    """A log in one or more files. A line's id is its byte offset in the whole log.

    An incomplete last line was cut off by a crash. Readers ignore it, and the next append overwrites it.
    """

    def __init__(self, path: Path, model: type[LineT]) -> None:
        self.path = path
        self._folder = path.with_suffix("")
        self._model = model
        self._segments: list[Segment] = []  # The log's files, as of the last call of _list.

    def size(self) -> int:
        """The offset of the next line."""
        if not self._list():
            return 0
        last = self._segments[-1]
        with last.open() as file:
            start = file.seek(_after_last_newline(file))
            tail = file.readline()
        return last.start + (start if _is_cut_off(tail) else start + len(tail))

    def append(self, line: LineT) -> int:
        offset = self.size()
        self._listed_file_at(offset).append(offset, encode(line))
        return offset

    def read(self, start: int = 0, until: int = sys.maxsize) -> Iterator[tuple[int, LineT]]:
        for offset, line in self.scan(start, until):
            if line is None:
                raise DamagedArchiveError(f"the line at {self.place_of(offset)} is damaged")
            yield offset, line

    def at(self, offset: int) -> LineT:
        """The line at an offset. A rebuild calls this for every line, so the cached list of files is tried first."""
        if not (segment := self._listed_file_at(offset)).path.exists():
            segment = self._list()[self._index_of(offset)]
        with segment.open() as file:
            file.seek(offset - segment.start)
            line = self._decode(_body_of(file.readline()))
        if line is None:
            raise DamagedArchiveError(f"the line at {self.place_of(offset)} is damaged")
        return line

    def last(self) -> LineT | None:
        """The last undamaged line."""
        for segment in reversed(self._list()):
            bodies = (_body_of(text) for _, text in reversed(list(self.texts(segment.start))))
            if line := next(filter(None, map(self._decode, bodies)), None):
                return line
        return None

    def end_of(self, offset: int) -> int:
        """The offset of the line after the one at `offset`."""
        return next((start for start, _ in self.texts(offset) if start > offset), None) or self.size()

    def file_at(self, offset: int) -> Segment:
        """The file in which this offset belongs. The file may be missing."""
        self._list()
        return self._listed_file_at(offset)

    def place_of(self, offset: int) -> str:
        """The file and byte of a line, for an error message."""
        segment = self.file_at(offset)
        return f"{segment.path}, byte {offset - segment.start}"

    def undamaged(self) -> Iterator[LineT]:
        return (line for _, line in self.scan() if line is not None)

    def scan(self, start: int = 0, until: int = sys.maxsize) -> Iterator[tuple[int, LineT | None]]:
        """Like `read`, with None for each damaged line."""
        for offset, text in takewhile(lambda line: line[0] < until, self.texts(start)):
            body = _body_of(text)
            if not _is_filler(body):
                yield offset, self._decode(body)

    def bodies(self) -> Iterator[bytes]:
        """The JSON of each line that matches its checksum."""
        return (body for _, text in self.texts() if (body := _body_of(text)) and not _is_filler(body))

    def salvage(self) -> Iterator[tuple[int, LineT | bytes]]:
        """Yield each intact line, even if its newline is damaged. Damaged stretches are yielded as raw bytes."""
        for offset, text, limit in self._walk(0):
            whole = _body_of(text)
            done = 0
            for start, end, body in _lines_within(text) if whole is None else [(0, len(text), whole)]:
                if start > done:
                    yield offset + done, text[done:start]
                if not _is_filler(body):
                    # Inserted bytes may have pushed the line into the next file's offsets, so cap its offset.
                    yield min(offset + start, limit - 1), self._decode(body) or text[start:end]
                done = end
            if done < len(text):
                yield offset + done, text[done:]

    def rewrite(self, lines: Iterable[tuple[int, LineT]]) -> None:
        """Replace the log with these lines, each at its offset if there is room. Only files that change are written."""
        size = self.size()
        starts = sorted({0, *(segment.start for segment in self._segments)})
        groups = groupby(_in_order(lines), key=lambda line: starts[bisect_right(starts, line[0]) - 1])
        group_start, group = next(groups, (None, iter(())))
        for start, limit in zip_longest(starts, starts[1:]):
            texts = []
            if group_start == start:
                texts = [(offset, encode(line)) for offset, line in group]
                group_start, group = next(groups, (None, iter(())))
            write_segments(self._folder, start, _laid_out(texts, start, limit or size, can_grow=limit is None))

    def files_with_crlf(self) -> Iterator[Segment]:
        """The files whose lines end in CRLF. A git checkout can do this, and it shifts the offsets."""
        for segment in self._list():
            if not segment.is_compressed:
                with segment.open() as file:
                    first = next(filter(_body_of, file), b"")
                if first.endswith(b"\r\n"):
                    yield segment

    def restore_newlines(self) -> None:
        for segment in self.files_with_crlf():
            with segment.open() as file:
                segment.replace(text.replace(b"\r\n", b"\n") for text in file)

    def texts(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        """The raw lines with their offsets. A missing file, or a file's lost end, is given as a line of NUL bytes."""
        return ((offset, text) for offset, text, _ in self._walk(start))

    def _walk(self, start: int) -> Iterator[tuple[int, bytes, int]]:
        """Yield (offset, raw line, the offset at which the next file starts)."""
        listed, offset = self._list()[self._index_of(start) :], start
        for segment, following in zip_longest(listed, listed[1:]):
            if (missing := segment.start - offset) >= _LEAST_LINE_BYTES:
                yield offset, bytes(missing - 1) + b"\n", segment.start
            with segment.open() as file:
                offset = segment.start + file.seek(max(0, start - segment.start))
                for text in file:
                    if following is None and _is_cut_off(text):
                        return
                    yield offset, text, following.start if following else sys.maxsize
                    offset += len(text)

    def _list(self) -> list[Segment]:
        self._segments = segments_of(self._folder)
        return self._segments

    def _listed_file_at(self, offset: int) -> Segment:
        if self._segments and (segment := self._segments[self._index_of(offset)]).takes(offset):
            return segment
        return segment_at(self._folder, offset)

    def _index_of(self, offset: int) -> int:
        return max(0, bisect_right(self._segments, offset, key=lambda segment: segment.start) - 1)

    def _decode(self, body: bytes | None) -> LineT | None:
        try:
            return None if body is None else self._model.model_validate_json(body)
        except ValidationError:
            return None


def encode(line: Line) -> bytes:
    return _frame(line.model_dump_json(exclude_defaults=True).encode())


def _frame(body: bytes) -> bytes:
    return _FRAME % (zlib.crc32(body), body)


def _body_of(text: bytes) -> bytes | None:
    """The JSON inside a raw line, or None if the line does not match its checksum."""
    if text.endswith(b"\r\n"):
        text = text[:-2] + b"\n"
    body = text[_BODY_START:-2]
    return body if text == _frame(body) else None


def _is_filler(body: bytes | None) -> bool:
    return body is not None and body.startswith(_FILLER)


def _in_order(lines: Iterable[tuple[int, LineT]]) -> Iterator[tuple[int, LineT]]:
    """Keep the lines in order, and raise offsets so that they never fall: 10, 50, 40 becomes 10, 50, 50."""
    last = 0
    for offset, line in lines:
        last = max(last, offset)
        yield last, line


def _laid_out(texts: list[tuple[int, bytes]], start: int, end: int, can_grow: bool) -> Iterator[bytes]:
    """Yield the lines from `start` to `end`, with filler lines that keep each at its offset where there is room.

    `can_grow` is true only for a log's last file. In other files, lines move earlier if they would overrun `end`.
    """
    position, remaining = start, sum(len(text) for _, text in texts)
    for offset, text in [*texts, (end, b"")]:
        until = offset if can_grow else min(offset, end - remaining)
        while (room := until - position) >= _LEAST_LINE_BYTES:
            length = room if room <= 2 * segments.SEGMENT_BYTES else segments.SEGMENT_BYTES
            yield _frame(_FILLER.ljust(length - len(_frame(b""))))
            position += length
        if text:
            yield text
        position, remaining = position + len(text), remaining - len(text)


def _lines_within(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Find the intact lines inside damaged text, as (start, end, JSON). Any byte is accepted as a line's newline."""
    characters = text.decode("latin-1")  # One character per byte, so that positions stay the same.
    for start in (found.start() for found in _FRAME_START.finditer(text)):
        with suppress(ValueError):
            _, end = json.JSONDecoder().raw_decode(characters, start)
            if body := _body_of(text[start:end] + b"\n"):
                yield start, end + 1, body


def _is_cut_off(text: bytes) -> bool:
    """Whether the text is a line that a crash left incomplete. A whole line with a corrupt newline is not."""
    return not text.endswith(b"\n") and not any(_lines_within(text[:-1]))


def _after_last_newline(file: BinaryIO) -> int:
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - 4096))
        if (newline := file.read(end - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0
