"""Logs on stderr: readable on a terminal, JSON lines elsewhere. structlog is slow to import, so it is loaded lazily."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache, partial
from typing import Any

from pipeline.config.run_mode import is_program
from pipeline.text.escaping import printable
from pipeline.text.sql_values import as_text
from schemas.summary import Summary

_is_muted = ContextVar("is_muted", default=False)
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def muted() -> Iterator[None]:
    """Log nothing inside the `with` block, for example while parsing archived replies would repeat old warnings."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Collect the warnings and errors of the `with` block in a list, for the Python API, which prints nothing."""
    lines: list[str] = []
    token = _collected.set(lines)
    try:
        yield lines
    finally:
        _collected.reset(token)


def _log(level: str, message: str, /, **fields: object) -> None:
    if _is_muted.get():
        return
    if is_program():
        safe = {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}
        # sys.stderr is looked up each time, since a progress bar replaces it while it is shown.
        if sys.stderr.isatty():
            line = ("" if level == "info" else f"{level}: ") + _with_details(printable(message), safe)
        else:
            line = getattr(_json_logger(), level)(printable(message), **safe)
        print(line, file=sys.stderr, flush=True)
    elif level != "info" and (lines := _collected.get()) is not None:
        lines.append(printable(_with_details(message, fields)))


info, warning, error = partial(_log, "info"), partial(_log, "warning"), partial(_log, "error")


def job_ended(summary: Summary, failure: str | None = None) -> None:
    """Log a job's summary. A terminal already shows the summary in words, so there only a failure is logged."""
    fields = {name: as_text(value) if isinstance(value, datetime) else value for name, value in summary.row().items()}
    if failure:
        error(failure, **({} if sys.stderr.isatty() else fields))
    elif not sys.stderr.isatty():
        info("job ended", **fields)


@cache
def _json_logger() -> Any:
    from structlog import ReturnLogger, processors, wrap_logger

    timestamp, as_json = processors.TimeStamper(fmt="iso", utc=True), processors.JSONRenderer(ensure_ascii=False)
    return wrap_logger(ReturnLogger(), [processors.add_log_level, timestamp, as_json])


def _with_details(message: str, fields: Mapping[str, object]) -> str:
    details = ", ".join(f"{name}: {value}" for name, value in fields.items())
    return f"{message} ({details})" if details else message
