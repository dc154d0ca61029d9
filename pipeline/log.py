"""Logs on stderr: readable on a terminal, JSON lines elsewhere. structlog is slow to import, so it waits for a line."""

import sys
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from pipeline.render.text import printable

_is_muted = ContextVar("is_muted", default=False)


def info(message: str, **fields: object) -> None:
    _emit("info", message, fields)


def warning(message: str, **fields: object) -> None:
    _emit("warning", message, fields)


def error(message: str, **fields: object) -> None:
    _emit("error", message, fields)


@contextmanager
def muted() -> Iterator[None]:
    """For a replay of the archive, whose warnings were all given when it was first read."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def _emit(level: str, message: str, fields: dict[str, object]) -> None:
    if _is_muted.get():
        return
    safe = {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}
    # Looked up each time: a progress bar replaces sys.stderr while it is shown.
    print(getattr(_logger(sys.stderr.isatty()), level)(printable(message), **safe), file=sys.stderr, flush=True)


@cache
def _logger(is_terminal: bool) -> Any:
    import structlog
    from structlog import processors

    as_json = [processors.TimeStamper(fmt="iso", utc=True), processors.JSONRenderer(ensure_ascii=False)]
    renderers: list[Any] = [_as_text] if is_terminal else as_json
    return structlog.wrap_logger(structlog.ReturnLogger(), processors=[processors.add_log_level, *renderers])


def _as_text(_logger: object, _method: str, event: MutableMapping[str, Any]) -> str:
    level, message = event.pop("level"), event.pop("event")
    details = ", ".join(f"{name}: {value}" for name, value in event.items())
    return ("" if level == "info" else f"{level}: ") + (f"{message} ({details})" if details else str(message))
