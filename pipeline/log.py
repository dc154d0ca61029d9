"""Logs on stderr: readable on a terminal, JSON lines elsewhere. structlog is slow to import, so it waits for a line."""

import sys
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from pipeline.render.text import printable

_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def muted() -> Iterator[None]:
    """For a replay of the archive, whose warnings were all given when it was first read."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def _log(level: str, message: str, /, **fields: object) -> None:
    if not _is_muted.get():
        safe = {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}
        # sys.stderr is looked up each time, since a progress bar replaces it while it is shown.
        print(getattr(_logger(sys.stderr.isatty()), level)(printable(message), **safe), file=sys.stderr, flush=True)


info, warning, error = partial(_log, "info"), partial(_log, "warning"), partial(_log, "error")


@cache
def _logger(is_terminal: bool) -> Any:
    from structlog import ReturnLogger, processors, wrap_logger

    as_json: list[Any] = [processors.TimeStamper(fmt="iso", utc=True), processors.JSONRenderer(ensure_ascii=False)]
    return wrap_logger(ReturnLogger(), [processors.add_log_level, *([_as_text] if is_terminal else as_json)])


def _as_text(_logger: object, _method: str, event: MutableMapping[str, Any]) -> str:
    level, message = event.pop("level"), event.pop("event")
    details = ", ".join(f"{name}: {value}" for name, value in event.items())
    return ("" if level == "info" else f"{level}: ") + (f"{message} ({details})" if details else str(message))
