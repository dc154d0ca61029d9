"""One writer at a time, and a way to see it without getting in its way."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from schemas.errors import BusyError
from warehouse.archive.layout import DataDir


@contextmanager
def locked(data_dir: DataDir) -> Iterator[None]:
    """The operating system frees this lock when its holder dies, so it is never stale."""
    data_dir.root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(data_dir.lock)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BusyError(f"another job is running in {data_dir.root}; try again when it has finished") from None
    try:
        # Onlookers try this second lock. A job waits out their instant, where on the first it would give up.
        with data_dir.beacon.open("ab") as beacon:
            fcntl.flock(beacon, fcntl.LOCK_EX)
            yield
    finally:
        lock.release()


def is_job_running(data_dir: DataDir) -> bool:
    try:
        with data_dir.beacon.open("rb") as beacon:
            fcntl.flock(beacon, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
