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
    """Create the folder and any missing parents, and flush each new name to disk."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        sync(path.parent)


def move(path: Path, target: Path) -> None:
    make_folder(target.parent)
    path.replace(target)
    sync(target.parent)


def replace_file(path: Path, content: bytes) -> None:
    """Replace the file atomically but without flushing, so a power cut may leave it empty."""
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(content)
    draft.replace(path)


@contextmanager
def rewriting(path: Path) -> Iterator[BinaryIO]:
    """Yield a file to write, which then replaces `path`. A crash leaves the whole old content or the whole new."""
    draft = path.with_name(path.name + ".new")
    try:
        with draft.open("wb") as file:
            yield file
        with suppress(OSError):  # `path` may not exist yet, and some volumes refuse to set permissions.
            shutil.copymode(path, draft)
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def rewrite(path: Path, content: bytes) -> None:
    """Replace the file atomically, and flush it to disk."""
    with rewriting(path) as file:
        file.write(content)
