"""Publishing by a swap of the symlink, and the care of releases that analysts hold or wrote to."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from schemas.clock import utc_now
from warehouse.durable import sync
from warehouse.layout import DataDir

_RELEASE_NAMES = "[0-9]*T[0-9]*Z-*.duckdb"


def prepare(data_dir: DataDir, draft: Path) -> str:
    """Put a finished draft in place, as a release and its private twin, without publishing it; returns its name."""
    name = f"{_stamp()}-{_fingerprint(draft)}.duckdb"
    copy = draft.with_name(name)
    shutil.copy2(draft, copy)  # The twins share their modification time until somebody writes to the release.
    for path, folder in ((copy, data_dir.releases), (draft, data_dir.private)):
        sync(path)
        folder.mkdir(exist_ok=True)
        path.replace(folder / name)
        sync(folder)
    return name


def publish(data_dir: DataDir, name: str) -> None:
    link = data_dir.scratch / "warehouse.link"
    link.symlink_to(Path(data_dir.releases.name) / name)
    link.replace(data_dir.warehouse)
    sync(data_dir.root)


def is_published_intact(data_dir: DataDir) -> bool:
    """Whether the symlink leads to an unchanged copy of the private twin."""
    twin = data_dir.current()
    if twin is None:
        return False
    release = data_dir.releases / twin.name
    if not release.is_file() or data_dir.warehouse.resolve() != release.resolve() or _has_log(release):
        return False
    ours, theirs = twin.stat(), release.stat()
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns) or matches_name(release)


def matches_name(path: Path) -> bool:
    """Whether a release or twin still has the bytes whose hash ends its name."""
    return path.stem.endswith(_fingerprint(path))


def set_strays_aside(data_dir: DataDir) -> list[str]:
    """Move away what publishing would overwrite, or what DuckDB would replay onto the wrong release."""
    warnings = []
    link, log = data_dir.warehouse, data_dir.warehouse.with_suffix(".duckdb.wal")
    owner = link.readlink().name if link.is_symlink() else f"found-{_stamp()}.duckdb"
    for stray, name in ((log, f"{owner}.stray-{_stamp()}.wal"), (link, owner)):
        if stray.exists() and not stray.is_symlink():
            data_dir.releases.mkdir(exist_ok=True)
            stray.replace(data_dir.releases / name)
            warnings.append(f"moved {stray}, which pipeline did not write, to {data_dir.releases / name}")
    return warnings


def prune(data_dir: DataDir, previous: str | None) -> list[str]:
    """Delete old releases; returns a warning for each one that is kept for somebody.

    The `previous` one stays too, for a reader who followed the symlink just before it moved.
    """
    current = data_dir.current()
    warnings = []
    for twin in data_dir.private.glob(_RELEASE_NAMES):
        if twin != current:
            twin.unlink()
    for release in sorted(data_dir.releases.glob(_RELEASE_NAMES)):
        if current is None or release.name == current.name:
            continue
        if _is_held(release):
            warnings.append(f"kept {release}: somebody still has it open")
        elif _has_log(release) or not matches_name(release):
            warnings.append(f"kept {release}: somebody wrote to it; delete it once that work is saved")
        elif release.name != previous:
            release.unlink()
    return warnings


def _stamp() -> str:
    return utc_now().strftime("%Y%m%dT%H%M%S%fZ")


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _has_log(release: Path) -> bool:
    return any(log.stat().st_size for log in release.parent.glob(f"{release.name}.*wal"))


def _is_held(release: Path) -> bool:
    """DuckDB takes a POSIX lock on each file that it opens, shared when read-only."""
    try:
        descriptor = os.open(release, os.O_RDWR)
    except PermissionError:
        return False
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    finally:
        os.close(descriptor)
    return False
