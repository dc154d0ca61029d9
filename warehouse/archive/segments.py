"""Segments: the files that hold a log. Each is named by the offset of its first line, and only the last grows."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from warehouse.archive.zstd_frames import pack_line, unpack_lines
from warehouse.durable import make_folder, rewriting, sync

SEGMENT_BYTES = 4 * 2**20  # Once a file has reached this size, the next line starts a new file.

_FOLDER_BYTES = 10**9
_DIGITS = 13


class Segment(NamedTuple):
    start: int
    path: Path

    @property
    def is_compressed(self) -> bool:
        """Whether each line is a zstd frame. Offsets count uncompressed bytes either way."""
        return self.path.suffix == ".zst"

    def takes(self, offset: int) -> bool:
        """Whether a line at this offset belongs here, and not in a later file."""
        is_whole_log = not self.path.name[:_DIGITS].isdigit()
        return is_whole_log or 0 <= offset - self.start < SEGMENT_BYTES

    def open(self) -> BinaryIO:
        if self.is_compressed:
            return io.BytesIO(unpack_lines(self.path.read_bytes()).content)
        return self.path.open("rb")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def append(self, offset: int, text: bytes) -> None:
        """Write a line at `offset`, in place of any incomplete line that a crash left there."""
        make_folder(self.path.parent)
        with self.path.open("ab") as file:
            kept = unpack_lines(self.path.read_bytes()).stored_bytes if self.is_compressed else offset - self.start
            file.truncate(kept)
            file.write(self._stored(text))
            file.flush()
            os.fsync(file.fileno())
        if not kept:
            sync(self.path.parent)

    def replace(self, texts: Iterable[bytes]) -> None:
        make_folder(self.path.parent)
        with rewriting(self.path) as file:
            file.writelines(map(self._stored, texts))

    def _stored(self, text: bytes) -> bytes:
        return pack_line(text) if self.is_compressed else text


def segments_of(folder: Path) -> list[Segment]:
    """A log's files in order. Archives older than format 3 have one file per log, such as reads.jsonl for reads/."""
    paths = folder.glob(f"[0-9]*/{'[0-9]' * _DIGITS}{_suffix(folder)}")
    segments = sorted(Segment(int(path.name[:_DIGITS]), path) for path in paths)
    if not segments and (single := folder.with_suffix(".jsonl")).is_file():
        return [Segment(0, single)]
    return segments


def segment_at(folder: Path, start: int) -> Segment:
    return Segment(start, folder / f"{start // _FOLDER_BYTES:04d}" / f"{start:0{_DIGITS}d}{_suffix(folder)}")


def write_segments(folder: Path, start: int, texts: Iterable[bytes]) -> None:
    """Write lines from offset `start` on, split into files as appending would. Unchanged files are not rewritten."""
    lines: list[bytes] = []
    size = 0
    for text in texts:
        if size >= SEGMENT_BYTES:
            _write_if_changed(segment_at(folder, start), lines)
            start, lines, size = start + size, [], 0
        lines.append(text)
        size += len(text)
    _write_if_changed(segment_at(folder, start), lines)


def _write_if_changed(segment: Segment, texts: list[bytes]) -> None:
    if not segment.path.exists() or segment.read() != b"".join(texts):
        segment.replace(texts)


def _suffix(folder: Path) -> str:
    """Only the log of feed events is large enough to compress. In plain text, a person can read a damaged line."""
    return ".jsonl.zst" if folder.stem == "feed" else ".jsonl"
