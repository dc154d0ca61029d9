"""The parser for API replies that another tool has saved inside its own JSON, under any key.

The enclosing object, the wrapper, may give the read time: {"fetched_at": "2026-07-05T12:00Z", "body": {"data": ...}}.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any

from schemas.clock import parse_time
from schemas.errors import LimitError
from schemas.records import Dated, Json, Record, Rejected
from sources.files.document import Document
from sources.json_text import parse_json
from sources.sol_execbench.replies import reply_kind
from sources.sol_execbench.saved import SavedReplies, members_of, parse_member

_LISTS = ("submissions", "kernels", "collections")
# Keys that may hold the read time, matched in lower case and without punctuation. An unreadable value under a clear key
# such as `fetched_at` is reported. Under a vague key such as `time` it is ignored, as it may be a duration.
_VERBS = "retrieved|fetched|read|captured|collected|scraped|crawled|downloaded|received|saved|observed|checked"
_UNIT = "(utc|iso|unix|epoch|ms)?"
_READ_TIME_KEY = re.compile(f"({_VERBS})(at|on){_UNIT}")
_TIME_NOUNS = "(fetch|retrieval|capture|snapshot|started)?(date|time|datetime|timestamp)"
_VAGUE_TIME_KEY = re.compile(f"({_VERBS}|{_TIME_NOUNS}|asof|generatedat|snapshotat|ts){_UNIT}")
_EPOCH, _EARLIEST, _LATEST = datetime(1970, 1, 1), datetime(2000, 1, 1), datetime(2200, 1, 1)


@dataclass(frozen=True)
class _Found:
    data: object
    where: str
    wrappers: tuple[Json, ...]  # The objects that enclose the reply, the innermost first.


class WrappedReplies:
    """Kept apart from `SavedReplies`, the parser for bare replies.

    The archive records each file's parser, so extending that class would change how a rebuild reads older files.
    """

    name = "api-reply-wrapped"
    source = SavedReplies.source
    authority = SavedReplies.authority

    def recognises(self, document: Document) -> bool:
        values = document.opening.values
        if plain := [value for value in values if _is_plain(value)]:
            return any(_read_time(_envelope(value))[0] for value in plain)
        return any(any(_search(value, "", ())) for value in values)

    def parse(self, document: Document) -> Iterator[Record]:
        replies = (found for item in document.items() for found in _replies_in(item.value, item.where))
        first_two = list(islice(replies, 2))
        for found in chain(first_two, replies):
            read_at, unreadable = _read_time(found.wrappers)
            yield Dated(read_at)
            if unreadable:
                reason = "the wrapper's time is neither ISO 8601 nor epoch, so it does not date the reply"
                yield Rejected.of(found.where, reason, unreadable)
            yield from parse_member(found.data, found.where if len(first_two) > 1 else "")


def _replies_in(value: object, where: str) -> list[_Found]:
    """The replies wrapped in a value. If it has none, it is taken as a bare reply, and rejected later if invalid."""
    wrapped = [] if _is_plain(value) else list(_search(value, where, ()))
    return wrapped or [_Found(data, place, _envelope(value)) for data, place in members_of(value, where)]


def _is_plain(value: object) -> bool:
    """Whether the value is itself a reply, a row or a list of rows, with or without the `data` envelope."""
    if _may_be_bundle(value) and any(_search(value, "", ())):
        return False
    return any(reply_kind(data) for data, _ in members_of(value, ""))


def _envelope(value: object) -> tuple[Json, ...]:
    return (value,) if isinstance(value, dict) and "data" in value else ()


def _search(value: Any, where: str, wrappers: tuple[Json, ...], is_data: bool = False) -> Iterator[_Found]:
    if isinstance(value, str) and value.lstrip().startswith("{") and '"data"' in value:  # A body kept as text.
        with suppress(ValueError, LimitError):
            value = parse_json(value.encode())
    if reply_kind(value) and (is_data or not _may_be_bundle(value)):
        if is_data or _is_whole_without_envelope(value):
            yield _Found(value, where, wrappers)
    elif isinstance(value, dict):
        for key, child in value.items():
            place = where if key == "data" else f"{where}, {key!a:.60}"
            yield from _search(child, place, (value, *wrappers), is_data=key == "data")
    elif isinstance(value, list):
        for number, child in enumerate(value, 1):
            yield from _search(child, f"{where}, item {number}", wrappers)


def _may_be_bundle(value: Any) -> bool:
    """Whether a value that looks like a reply may really be a wrapper around several replies.

    A wrapper can have a reply's keys: a count named `total_kernels`, or whole replies listed under `kernels`.
    """
    kind = reply_kind(value)
    return kind == "stats" or (kind in _LISTS and not any(map(reply_kind, value[kind])))


def _is_whole_without_envelope(data: Json) -> bool:
    """Whether an object found outside a `data` key is a whole reply.

    This is stricter than `reply_kind`, because unrelated JSON can have the same keys, and a single row that someone
    copied into their notes should not be loaded.
    """
    kind = reply_kind(data)
    rows = data.get("workloads") if kind == "kernel" and "id" in data else data.get("rankings")
    return kind in _LISTS or isinstance(rows, list)


def _read_time(wrappers: tuple[Json, ...]) -> tuple[datetime | None, Json]:
    """The read time from the innermost wrapper that has one.

    Returns (time, {}), or (None, {}) if no wrapper has a time, or (None, {key: value}) if the time is unreadable.
    """
    for wrapper in wrappers:
        notes = [wrapper[key] for key in ("meta", "_meta", "metadata") if isinstance(wrapper.get(key), dict)]
        fields = [field for part in (wrapper, *notes) for field in sorted(part.items())]
        for pattern in (_READ_TIME_KEY, _VAGUE_TIME_KEY):
            for key, value in fields:
                if value is not None and pattern.fullmatch(re.sub("[^a-z]", "", key.lower())):
                    if moment := _time_of(value):
                        return moment, {}
                    if pattern is _READ_TIME_KEY:
                        return None, {key: value}
    return None, {}


def _time_of(value: object) -> datetime | None:
    """ISO 8601, or the seconds, milliseconds, microseconds or nanoseconds since 1970."""
    candidates = []
    with suppress(ValueError):
        candidates += [parse_time(value)] if isinstance(value, str) else []
    for per_second in (1, 1e3, 1e6, 1e9):
        with suppress(ValueError, OverflowError):
            candidates.append(_EPOCH + timedelta(seconds=float(str(value)) / per_second))
    return next((moment for moment in candidates if _EARLIEST <= moment < _LATEST), None)
