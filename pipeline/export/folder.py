"""An output folder that can be written again and again, beside other people's files.

A hidden file, the ledger, lists the name and SHA-256 of each file that we wrote. A file is replaced or removed only if
it still has the hash in the ledger.
"""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline import log
from schemas.errors import BusyError, UsageError
from warehouse.archive.layout import CHECKSUMS, DataDir
from warehouse.checksums import file_sha256

Files = set[tuple[str, str]]  # Each name, with its SHA-256.

# No part of a name starts with a dot, so a ledger cannot point outside its folder.
_LEDGER_LINE = re.compile(r"^([0-9a-f]{64})  ((?:\w[\w.-]*/)*\w[\w.-]*)\r?$", re.ASCII | re.MULTILINE)


@contextmanager
def replacing(out: Path, owner: str, data_dir: DataDir, *, with_checksums: bool = False) -> Iterator[Path]:
    """Yields an empty draft folder. Its files then replace those that the command `owner` last wrote to `out`."""
    _refuse_data_dir(out, data_dir)
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file; --out takes a folder")
    out.mkdir(parents=True, exist_ok=True)
    draft = out / f".pipeline-{owner}.draft"
    with _locked(out):
        shutil.rmtree(draft, ignore_errors=True)  # Left by a run that was killed.
        draft.mkdir()
        try:
            yield draft
            _move_in(draft, out / f".pipeline-{owner}", data_dir, with_checksums)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _move_in(draft: Path, ledger: Path, data_dir: DataDir, with_checksums: bool) -> None:
    out = ledger.parent
    old = read_checksums(ledger)
    new = {(path.relative_to(draft).as_posix(), file_sha256(path)) for path in draft.rglob("*") if path.is_file()}
    if with_checksums:
        # The hidden ledger is not listed, since a copy made with `cp *` would lack it.
        (draft / CHECKSUMS).write_text(_lines(new), encoding="ascii")
        new.add((CHECKSUMS, file_sha256(draft / CHECKSUMS)))
    names = sorted({name for name, _ in new})
    for folder in {(out / name).parent for name in names}:
        _refuse_data_dir(folder, data_dir)
        if folder != out and (folder.is_symlink() or (folder.exists() and not folder.is_dir())):
            raise _not_ours(folder)
    for name in names:
        if os.path.lexists(out / name) and not _is_ours(out, name, old):
            raise _not_ours(out / name)

    # List old and new files, so that the next run can replace either if this run is killed.
    _write_ledger(ledger, old | new, draft)
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for name in sorted({name for name, _ in old}.difference(names)):
        _remove_stale(out, name, old)
    _write_ledger(ledger, new, draft)
    _keep_newlines_in_git(out, names)


def _keep_newlines_in_git(out: Path, names: list[str]) -> None:
    """Mark our files as binary in .gitattributes, keeping its other rules.

    Otherwise git's core.autocrlf would change their newlines in a clone, and their hashes would no longer match.
    """
    path = out / ".gitattributes"
    if path.is_symlink():  # Git ignores a .gitattributes that is a symlink.
        return
    old = path.read_bytes() if path.exists() else b""
    patterns = {name.split("/")[0] + "/**" if "/" in name else name for name in names}
    if rules := sorted({f"/{pattern} -text".encode() for pattern in patterns}.difference(old.splitlines())):
        separator = b"\n" if old and not old.endswith(b"\n") else b""
        path.write_bytes(old + separator + b"".join(rule + b"\n" for rule in rules))


def _remove_stale(out: Path, name: str, ours: Files) -> None:
    path = out / name
    if _is_ours(out, name, ours):
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()  # Only if it is empty.
    elif path.exists():
        log.warning(f"kept {path}, which is out of date, because somebody has changed it")


def _is_ours(out: Path, name: str, ours: Files) -> bool:
    path = out / name
    return path.is_file() and path.resolve() == out.resolve() / name and (name, file_sha256(path)) in ours


def _not_ours(path: Path) -> UsageError:
    return UsageError(
        f"{path} is in the way: pipeline did not write it, or it has been changed; move it or choose another --out"
    )


def read_checksums(path: Path) -> Files:
    """Read a ledger or an export's checksum file. Both are in the format of sha256sum."""
    text = path.read_text(encoding="ascii", errors="replace") if path.exists() else ""
    return {(name, digest) for digest, name in _LEDGER_LINE.findall(text)}


def _write_ledger(ledger: Path, files: Files, draft: Path) -> None:
    (draft / ledger.name).write_text(_lines(files), encoding="ascii")
    (draft / ledger.name).replace(ledger)


def _lines(files: Files) -> str:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(files))


def _refuse_data_dir(folder: Path, data_dir: DataDir) -> None:
    """Refuse the data directory itself and the paths that pipeline uses in it. A new folder inside it is fine."""
    resolved = DataDir(data_dir.root.resolve())
    places = [path for name, path in vars(resolved).items() if name != "root"]
    target = Path(os.path.realpath(folder))
    if target == resolved.root or any(target.is_relative_to(os.path.realpath(place)) for place in places):
        raise UsageError(f"{folder} belongs to the data directory; choose another --out")


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    descriptor = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(f"another command is writing to {out}; try again when it has finished") from None
        except OSError:
            pass  # Some network file systems cannot lock a folder.
        yield
    finally:
        os.close(descriptor)
