"""File operations that survive a crash or a power cut."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def sync(path: Path) -> None:
    """Flush a file, or the list of names in a directory, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    """With its parents, each of them flushed."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        sync(path.parent)


def move(path: Path, target: Path) -> None:
    make_folder(target.parent)
    path.replace(target)
    sync(target.parent)


def replace_file(path: Path, content: bytes) -> None:
    """Atomic, but not flushed: after a power cut the file may be empty."""
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(content)
    draft.replace(path)


@contextmanager
def rewriting(path: Path) -> Iterator[BinaryIO]:
    """Atomic and flushed: whatever happens, the file is the old one or all that the body wrote."""
    draft = path.with_name(path.name + ".new")
    try:
        with draft.open("wb") as file:
            yield file
        with suppress(OSError):  # A new file has none to copy, and some volumes refuse.
            shutil.copymode(path, draft)
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def rewrite(path: Path, content: bytes) -> None:
    """Like `rewriting`, for content that is all at hand."""
    with rewriting(path) as file:
        file.write(content)
