"""Let only one job at a time write to a data directory, and keep root out of another user's directory."""

import fcntl
import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from schemas.errors import BusyError, UsageError
from warehouse.archive.layout import DataDir


@contextmanager
def locked(data_dir: DataDir) -> Iterator[None]:
    """Hold the data directory's lock. The operating system frees it when its holder dies, so it is never stale."""
    refuse_root(data_dir)
    data_dir.root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(data_dir.lock)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BusyError(f"another job is running in {data_dir.root}; try again when it has finished") from None
    try:
        # `is_job_running` tests this second lock by taking it briefly. If it tested the main lock instead, a job that
        # started at that moment would find the lock taken and give up.
        with data_dir.running_lock.open("ab") as running_lock:
            fcntl.flock(running_lock, fcntl.LOCK_EX)
            yield
    finally:
        lock.release()


def refuse_root(data_dir: DataDir) -> None:
    """Refuse to run as root in another user's data directory: the owner could not change the files that root left."""
    if os.geteuid() != 0:
        return
    folder = data_dir.archive if data_dir.archive.is_dir() else data_dir.root
    if not folder.is_dir() or (owner := folder.stat().st_uid) == 0:
        return
    try:
        user = pwd.getpwuid(owner).pw_name
    except KeyError:
        user = f"'#{owner}'"  # How sudo names a user who has only a number, as in a container's volume.
    raise UsageError(
        f"{folder} belongs to the user {user}, whom root's files would lock out: run this with `sudo -u {user}`"
    )


def is_job_running(data_dir: DataDir) -> bool:
    try:
        with data_dir.running_lock.open("rb") as running_lock:
            fcntl.flock(running_lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
