"""Post what is new since the last success, and only then move the cursor."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from pipeline.notify.receiver import Receiver
from pipeline.queries.connection import Warehouse
from pipeline.queries.feed import Filters, feed, last_cursor
from schemas.errors import BusyError, PipelineError
from warehouse.archive.layout import DataDir
from warehouse.durable import make_folder, rewrite

MOST_EVENTS = 5_000


class Notice(NamedTuple):
    is_first: bool = False
    events: int = 0
    message: str | None = None


def notify(
    data_dir: DataDir, warehouse: Warehouse, receiver: Receiver, filters: Filters, timeout: float, *, is_dry_run: bool
) -> Notice:
    """A dry run posts and writes nothing."""
    path = _cursor_file(data_dir, receiver.url, filters)
    with nullcontext() if is_dry_run else _locked(data_dir, path.name):
        after, latest = _read_cursor(data_dir.find(path)), last_cursor(warehouse)
        notice = Notice(is_first=after is None)
        if after is not None and (news := feed(warehouse, after, filters, MOST_EVENTS, newest=True)).total:
            notice = Notice(events=news.total, message=receiver.preview(news, latest))
            if not is_dry_run:
                receiver.deliver(news, latest, timeout)
        if not is_dry_run and (after is None or latest > after):
            make_folder(path.parent)
            rewrite(path, b"%d\n" % latest)
    return notice


def _cursor_file(data_dir: DataDir, url: str, filters: Filters) -> Path:
    """Named by a hash, since the URL is a secret. A user counts by id, however they are named or renamed."""
    followed = sorted(repr(user.username if user.user_id is None else user.user_id) for user in filters.users)
    others = [f"{name} {value}" for name, value in filters._asdict().items() if value and name != "users"]
    return data_dir.webhooks / hashlib.sha256("\n".join([url, *followed, *others]).encode()).hexdigest()[:32]


def _read_cursor(path: Path) -> int | None:
    try:
        return int(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise PipelineError(f"{path} is damaged: write a cursor into it, or delete it to start from now") from None


@contextmanager
def _locked(data_dir: DataDir, name: str) -> Iterator[None]:
    """Two calls at once would both send the same events."""
    try:
        held = FileLock(data_dir.root / f"notify-{name}.lock").acquire(blocking=False)
    except Timeout:
        raise BusyError("another `notify` is posting to this webhook; try again when it has finished") from None
    with held:
        yield
