"""Publish a release (a finished warehouse file) by swapping a symlink. Keep old releases that analysts still use.

Each release has a private copy, with the same name and bytes, which only pipeline opens. A WAL is DuckDB's
write-ahead log. A stray is a file that an analyst's session left at or beside the symlink.
"""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from schemas.clock import utc_now
from warehouse.archive.layout import DataDir
from warehouse.checksums import file_sha256
from warehouse.durable import sync

_RELEASE_NAMES = "[0-9]*T[0-9]*Z-*.duckdb"


def prepare(data_dir: DataDir, draft: Path) -> str:
    """Store a finished draft as a release and its private copy, and return their name. The symlink does not move."""
    name = f"{_stamp()}-{_short_hash(draft)}.duckdb"
    copy = draft.with_name(name)
    shutil.copyfile(draft, copy)
    # Give both files the same modification time, so that a later write to the release shows without hashing it. If the
    # volume refuses, is_published_intact compares the hash instead.
    with suppress(OSError):
        os.utime(copy, ns=(draft.stat().st_atime_ns, draft.stat().st_mtime_ns))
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
    """Whether the symlink points to a release that is still identical to its private copy."""
    private = data_dir.private_copy()
    if private is None:
        return False
    release = data_dir.releases / private.name
    if not release.is_file() or data_dir.warehouse.resolve() != release.resolve() or _has_wal(release):
        return False
    ours, theirs = private.stat(), release.stat()
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns) or matches_name(release)


def matches_name(path: Path) -> bool:
    """Whether a release or private copy still has the bytes whose hash ends its name."""
    return path.stem.endswith(_short_hash(path))


def is_written_to(release: Path, link: Path, private: Path | None) -> bool:
    """Whether somebody has changed `release`, the file behind `link`.

    A release's name ends in its hash. If a plain file has replaced the symlink, the private copy's name gives the hash.
    """
    named = release if link.is_symlink() or private is None else private
    return _has_wal(release) or _has_wal(link) or not named.stem.endswith(_short_hash(release))


def set_stray_wal_aside(data_dir: DataDir) -> list[str]:
    """Move away a WAL that DuckDB 1.4 wrote beside the symlink, or DuckDB would replay it onto the next release."""
    link = data_dir.warehouse
    if link.exists() and not link.is_symlink():
        return []  # A plain file has replaced the symlink, and the WAL is that file's own.
    owner = link.readlink().name if link.is_symlink() else "unknown.duckdb"
    return _move_aside(data_dir, _wal_of(link), f"{owner}.stray-{_stamp()}.wal")


def set_strays_aside(data_dir: DataDir) -> list[str]:
    """Move away a file in the symlink's place, and any WAL beside it, before publishing. Returns warnings.

    An unchanged copy of our own release is left to be overwritten, unless somebody has it open.
    """
    link = data_dir.warehouse
    if link.is_symlink() or not link.exists():
        return set_stray_wal_aside(data_dir)
    is_unused = link.is_file() and not _is_open(link) and not _has_wal(link)
    if is_unused and any(data_dir.private.glob(f"*-{_short_hash(link)}.duckdb")):
        return []
    name = f"found-{_stamp()}.duckdb"
    return _move_aside(data_dir, link, name) + _move_aside(data_dir, _wal_of(link), f"{name}.wal")


def keep_copy(data_dir: DataDir, private: Path) -> Path:
    """Save a release under a name that is never pruned."""
    data_dir.releases.mkdir(exist_ok=True)
    return Path(shutil.copyfile(private, data_dir.releases / f"kept-{private.name}"))


def prune_private(data_dir: DataDir) -> None:
    current = data_dir.private_copy()
    for private in data_dir.private.glob(_RELEASE_NAMES):
        if private != current:
            private.unlink()


def prune(data_dir: DataDir, previous: str | None) -> list[str]:
    """Delete old releases. Returns a warning for each release that is kept because it is open or was written to.

    The `previous` release stays too, for a reader who followed the symlink just before it moved.
    """
    current = data_dir.private_copy()
    warnings = []
    prune_private(data_dir)
    for release in sorted(data_dir.releases.glob(_RELEASE_NAMES)):
        if current is None or release.name == current.name:
            continue
        if _is_open(release):
            warnings.append(f"kept {release}: somebody still has it open")
        elif _has_wal(release) or not matches_name(release):
            warnings.append(f"kept {release}: somebody wrote to it; delete it once that work is saved")
        elif release.name != previous:
            release.unlink()
    return warnings


def _move_aside(data_dir: DataDir, stray: Path, name: str) -> list[str]:
    if not stray.exists():
        return []
    data_dir.releases.mkdir(exist_ok=True)
    try:
        stray.replace(data_dir.releases / name)
    except FileNotFoundError:  # DuckDB deletes its WAL when the user closes the database.
        return []
    return [f"moved {stray}, which pipeline did not write, to {data_dir.releases / name}"]


def _wal_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _stamp() -> str:
    return utc_now().strftime("%Y%m%dT%H%M%S%fZ")


def _short_hash(path: Path) -> str:
    return file_sha256(path)[:16]


def _has_wal(release: Path) -> bool:
    try:
        return any(wal.stat().st_size for wal in release.parent.glob(f"{release.name}.*wal"))
    except FileNotFoundError:  # DuckDB has just merged the WAL into the release.
        return True


def _is_open(release: Path) -> bool:
    """Whether another process has the file open in DuckDB, which takes a POSIX lock even when it only reads.

    Only a user who may write to the file can try an exclusive lock. A shared lock still finds a session that writes,
    which is the kind that could lose work. A file that we may not even read counts as open, and so is kept.
    """
    mode, lock = ("r+b", fcntl.LOCK_EX) if os.access(release, os.W_OK) else ("rb", fcntl.LOCK_SH)
    try:
        with release.open(mode) as file:
            fcntl.lockf(file, lock | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False
