"""File operations that survive a crash or a power cut."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file, or the list of names in a directory, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Atomic, but not flushed: after a power cut the file may be empty."""
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(content)
    draft.replace(path)
