"""Post new leaderboard events to a webhook. The cursor (the last event's number) is saved only if the post succeeds."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb
from filelock import FileLock, Timeout

from pipeline import log
from pipeline.checks.status import Status
from pipeline.jobs.lock import refuse_root
from pipeline.notify.message import Health, Message
from pipeline.notify.receiver import Receiver
from pipeline.queries.connection import reading
from pipeline.queries.feed import Filters, feed, find_filters, last_cursor
from schemas.errors import BusyError, PipelineError
from warehouse.archive.layout import DataDir
from warehouse.durable import make_folder, rewrite, sync

MOST_EVENTS = 5_000
_READ_ERRORS = (PipelineError, OSError, duckdb.Error)


class FilterOptions(NamedTuple):
    """The filters as typed. Resolving the names in them, to get `Filters`, needs the warehouse."""

    users: Sequence[str]
    kernels: Sequence[str]
    kinds: Sequence[str]
    top: int | None


def notify(
    data_dir: DataDir,
    receiver: Receiver,
    options: FilterOptions,
    max_age: timedelta | None,
    timeout: float,
    *,
    is_dry_run: bool,
) -> tuple[Message, bool]:
    """Returns the message, and whether this is the first call for this URL and filters. A dry run changes nothing."""
    if not is_dry_run:
        refuse_root(data_dir)
    with ExitStack() as locks:

        def lock(path: Path) -> None:
            """Locks a state file, since two calls at once would both send the same message."""
            if is_dry_run:
                return
            try:
                locks.enter_context(FileLock(data_dir.root / f"notify-{path.name}.lock").acquire(blocking=False))
            except Timeout:
                raise BusyError("another `notify` is posting to this webhook; try again when it has finished") from None

        stale_file, health = _stale_file(data_dir, receiver.url, options), None
        if max_age is not None:
            lock(stale_file)
            alarm = _alarm(data_dir, max_age)
            health = Health(alarm, has_changed=bool(alarm) != stale_file.exists())

        message, after = Message(health=health), None
        try:
            with reading(data_dir) as warehouse:
                filters = find_filters(warehouse, *options)
                cursor_file = _cursor_file(data_dir, receiver.url, filters)
                lock(cursor_file)
                after, latest = _read_cursor(data_dir.find(cursor_file)), last_cursor(warehouse)
                news = feed(warehouse, latest if after is None else after, filters, MOST_EVENTS, newest=True)
                message = Message(news, latest, health)
        except _READ_ERRORS as error:
            if isinstance(error, BusyError) or not (health and health.alarm):
                raise
            log.warning(f"the feed cannot be read, so its events wait: {error}")  # The alarm must still go out.

        if not is_dry_run:
            if not message.is_empty:
                receiver.deliver(message, timeout)
            if health and health.has_changed:
                _record_staleness(stale_file, is_stale=bool(health.alarm))
            if message.cursor is not None and (after is None or message.cursor > after):
                make_folder(cursor_file.parent)
                rewrite(cursor_file, b"%d\n" % message.cursor)
    return message, after is None and message.news is not None


def _alarm(data_dir: DataDir, max_age: timedelta) -> str | None:
    """Why `status --max-age` would fail, or None. A data directory that cannot be read is a reason too."""
    try:
        alarm = Status(data_dir).alarm(max_age)
    except _READ_ERRORS as error:
        alarm = str(error)
    return alarm and alarm.partition(" (got ")[0]  # The rest quotes a value of a bad row, which may be private.


def _cursor_file(data_dir: DataDir, url: str, filters: Filters) -> Path:
    """The file with the cursor for this URL and these filters. Users are keyed by id, so a rename keeps the cursor."""
    followed = sorted(repr(user.username if user.user_id is None else user.user_id) for user in filters.users)
    others = [f"{name} {value}" for name, value in filters._asdict().items() if value and name != "users"]
    return _state_file(data_dir, url, *followed, *others)


def _stale_file(data_dir: DataDir, url: str, options: FilterOptions) -> Path:
    """A marker that exists from the post that says the data is stale until the post that says it is current.

    It is named from the filters as typed, so that it can be found even when the warehouse cannot be read.
    """
    typed = (sorted(options.users), sorted(options.kernels), sorted(options.kinds), options.top)
    return _state_file(data_dir, url, repr(typed)).with_suffix(".stale")


def _state_file(data_dir: DataDir, url: str, *filters: str) -> Path:
    """The file's name is a hash, since the URL is a secret."""
    return data_dir.webhooks / hashlib.sha256("\n".join([url, *filters]).encode()).hexdigest()[:32]


def _record_staleness(path: Path, *, is_stale: bool) -> None:
    if is_stale:
        make_folder(path.parent)
        path.touch()  # The file is empty, since a full disk may be the reason why the data is stale.
    else:
        path.unlink()
    sync(path.parent)


def _read_cursor(path: Path) -> int | None:
    try:
        return int(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise PipelineError(f"{path} is damaged: write a cursor into it, or delete it to start from now") from None
