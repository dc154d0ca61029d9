"""The check of the data directory in `pipeline doctor`. It neither creates the directory nor writes to it."""

import os
import shutil
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory

from pipeline.doctor.verdict import Verdict
from pipeline.jobs.lock import locked, refuse_root
from pipeline.jobs.runner import check_usable
from pipeline.text.formatting import first_few
from schemas.errors import UsageError
from warehouse.archive.layout import DataDir

# A first ingest of the whole site needs about 250 MB, and a year of scheduled ingests may add 2 GB.
_NEEDED_BYTES, _AMPLE_BYTES = 250 * 10**6, 2 * 10**9
_ELSEWHERE = "choose another --data-dir"


def check_data_directory(data_dir: DataDir) -> Verdict:
    root = Path(os.path.realpath(data_dir.root))
    nearest = next(folder for folder in (root, *root.parents) if os.access(folder, os.F_OK))
    if not nearest.is_dir() or not _is_writable(nearest):
        return Verdict("fault", f"{nearest} is no folder that this user may write to, so no job can run: {_ELSEWHERE}.")
    try:
        check_usable(data_dir, "ingest", is_demo=False)
        refuse_root(data_dir)
    except UsageError as error:
        return Verdict("fault", f"No job can run: {error}.")
    if unwritable := _unwritable_in(DataDir(root)):
        advice = f"give them back with `sudo chown -R {os.geteuid()} {quote(str(root))}`, and check their modes"
        return Verdict("fault", f"This user cannot write to {first_few(unwritable)}, so jobs may fail: {advice}.")
    free = shutil.disk_usage(nearest).free
    seen = f"{root} {'exists' if nearest == root else 'will be created'}, with {free / 1e9:,.1f} GB free."
    if free < _NEEDED_BYTES:
        return Verdict("fault", f"{seen} A job needs about {_NEEDED_BYTES // 10**6} MB: free some, or {_ELSEWHERE}.")
    # Locks and symlinks are tried outside the directory, on the same file system.
    beside = root.parent if nearest == root else nearest
    if beside.stat().st_dev == nearest.stat().st_dev and _is_writable(beside):
        if lacking := _lacking_in(beside):
            return Verdict("fault", f"{seen} But {lacking}, and every job needs them: {_ELSEWHERE}, on a local disk.")
    elif not data_dir.warehouse.is_symlink():  # If a job made this symlink, then locks and symlinks work here.
        return Verdict("unknown", f"{seen} Locks and symlinks could only be tried by writing there, as a job will.")
    if free < _AMPLE_BYTES:
        return Verdict("warning", f"{seen} Locks and symlinks work, but the archive only grows: watch the space.")
    return Verdict("ok", f"{seen} Locks and symlinks work.")


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK | os.X_OK)


def _unwritable_in(data_dir: DataDir) -> list[str]:
    """The pipeline's own files and folders that this user cannot write to. Others, such as .git, are not checked."""
    paths = [data_dir.lock, data_dir.running_lock, *data_dir.root.glob("notify-*.lock")]
    for folder in (data_dir.archive, data_dir.private, data_dir.releases, data_dir.scratch):
        paths.append(folder)
        for parent, folders, files in os.walk(folder):
            paths += (Path(parent, name) for name in sorted(folders + files))
    return [str(path.relative_to(data_dir.root)) for path in paths if _is_denied(path)]


def _is_denied(path: Path) -> bool:
    """False for a file that is missing, as when a running job has just removed it."""
    needed = os.R_OK | os.W_OK | (os.X_OK if os.access(path, os.F_OK) and path.is_dir() else 0)
    return not os.access(path, needed) and os.access(path, os.F_OK)


def _lacking_in(folder: Path) -> str | None:
    what = "new folders"
    try:
        with TemporaryDirectory(prefix=".pipeline-doctor-", dir=folder) as name:
            trial, what = DataDir(Path(name)), "locks"
            with locked(trial):
                what = "symlinks"
                trial.warehouse.symlink_to(trial.lock.name)
    except (OSError, NotImplementedError) as error:  # filelock raises NotImplementedError if locks are unsupported.
        return f"{what} do not work there ({getattr(error, 'strerror', None) or error})"
    return None
