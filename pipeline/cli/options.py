"""Options that several commands share. A setting may be given before or after the command's name."""

import math
import os
import re
from contextlib import AbstractContextManager, suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.queries.connection import Warehouse, reading
from pipeline.render.formats import Format
from pipeline.settings import Network
from schemas.clock import parse_time
from schemas.errors import UsageError
from warehouse.archive.layout import DataDir

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "": 3600}


def _setting(variable: str, metavar: str, default: object, text: str) -> Any:
    return typer.Option(
        envvar=variable, metavar=metavar, help=f"{text} By default {default}.", rich_help_panel="Settings"
    )


# All are text here, so that a bad value in the environment stops only the commands that use it.
DataDirOption = Annotated[str | None, _setting("PIPELINE_DATA_DIR", "DIR", "./data", "The archive and the warehouse.")]
BaseUrlOption = Annotated[str | None, _setting("PIPELINE_BASE_URL", "URL", "the live one", "The leaderboard's API.")]
KernelIndexUrlOption = Annotated[
    str | None, _setting("PIPELINE_KERNELINDEX_URL", "URL", "the live one", "The republisher's site.")
]
RateOption = Annotated[str | None, _setting("PIPELINE_RATE", "N", Network.rate, "Requests a second; 0 for no limit.")]
RetriesOption = Annotated[
    str | None, _setting("PIPELINE_RETRIES", "N", Network.retries, "Retries of a failed request.")
]
TimeoutOption = Annotated[
    str | None, _setting("PIPELINE_TIMEOUT", "SECONDS", Network.timeout, "How long to wait for a reply.")
]

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
GpuOption = Annotated[str | None, typer.Option("--gpu", metavar="GPU", help="The GPU; by default B200.")]
StackOption = Annotated[
    str | None, typer.Option("--stack", metavar="VERSION", help="The evaluation stack; by default the newest.")
]


def data_dir_of(context: typer.Context) -> DataDir:
    root = folder_of(_value(context, "data_dir") or "data", "--data-dir")
    if root.exists() and not root.is_dir():
        raise UsageError(f"the data directory {root} is a file; name the folder that holds warehouse.duckdb")
    return DataDir(root)


def folder_of(text: str, flag: str) -> Path:
    """As a path, s3://bucket would be a local folder named `s3:`."""
    if url := re.match(r"\s*([a-z][a-z0-9+.:-]*:/+)", text, re.IGNORECASE):
        raise UsageError(f"{flag} takes a local folder, not a URL ({url[1]}...)")
    return Path(text).expanduser()


def warehouse_of(context: typer.Context) -> AbstractContextManager[Warehouse]:
    return reading(data_dir_of(context))


def network_of(context: typer.Context) -> Network:
    return Network(
        base_url=_value(context, "base_url") or Network.base_url,
        kernelindex_url=_value(context, "kernelindex_url") or Network.kernelindex_url,
        rate=_number(context, "rate", Network.rate),
        retries=int(_number(context, "retries", Network.retries)),
        timeout=_timeout(context),
        token=os.environ.get("SOL_EXECBENCH_TOKEN", "").strip() or None,
    )


def moment_of(text: str, flag: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise UsageError(f"{flag} takes a date or time like 2026-07-05 or 2026-07-05T12:00Z, not {text!r}") from None


def day_of(text: str, flag: str) -> datetime:
    """The start of a UTC day."""
    try:
        return datetime.combine(date.fromisoformat(text.strip()), time.min)
    except ValueError:
        raise UsageError(f"{flag} takes a UTC day like 2026-07-05, not {text!r}") from None


def end_of(text: str, flag: str) -> datetime:
    """A time; a date alone means the end of that UTC day."""
    with suppress(UsageError):
        return datetime.combine(day_of(text, flag), time.max)
    return moment_of(text, flag)


def duration_of(text: str, flag: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd]?)", text.strip().lower(), re.ASCII)
    if match is None:
        raise UsageError(f"{flag} takes a duration like 90s, 30m, 24h or 7d, not {text!r}")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


def valid_text(text: str, what: str) -> str:
    """Python passes on the bytes of an argument that it cannot decode, and DuckDB would refuse them."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid UTF-8") from None
    return text


def _value(context: typer.Context, name: str) -> str | None:
    """A flag after the command's name wins over one before it, and both over the environment."""
    after, before = context.params.get(name), context.find_root().params[name]
    source = context.get_parameter_source(name)
    value: str | None = (after or before) if source and source.name == "COMMANDLINE" else (before or after)
    return value


def _number(context: typer.Context, name: str, default: float) -> float:
    text = _value(context, name)
    try:
        number = float(text) if text else default
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise UsageError(f"--{name} or PIPELINE_{name.upper()} must be a number from 0 up, not {text!r}")
    return number


def _timeout(context: typer.Context) -> float:
    seconds = _number(context, "timeout", Network.timeout)
    if not 0 < seconds <= _SECONDS["d"]:
        raise UsageError(f"--timeout or PIPELINE_TIMEOUT must be above 0 and at most a day, not {seconds:g} seconds")
    return seconds
