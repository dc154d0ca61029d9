"""Options that several commands share. A setting may be given before or after the command's name."""

import math
import os
import re
from contextlib import AbstractContextManager, suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.render.formats import Format
from pipeline.settings import Network
from schemas.clock import parse_time
from schemas.errors import UsageError
from warehouse.archive.layout import DataDir

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "": 3600}


def _setting(flag: str, metavar: str, default: object, text: str) -> Any:
    variable = "PIPELINE_" + flag.removeprefix("--").upper().replace("-", "_")
    return typer.Option(
        flag, metavar=metavar, help=f"{text} Else ${variable}, else {default}.", rich_help_panel="Settings"
    )


DataDirOption = Annotated[Path | None, _setting("--data-dir", "DIR", "./data", "The archive and the warehouse.")]
BaseUrlOption = Annotated[str | None, _setting("--base-url", "URL", "the live API", "The SOL-ExecBench API.")]
KernelIndexUrlOption = Annotated[str | None, _setting("--kernelindex-url", "URL", "the live site", "KernelIndex.")]
RateOption = Annotated[float | None, _setting("--rate", "N", Network.rate, "Requests a second; 0 lifts the limit.")]
RetriesOption = Annotated[int | None, _setting("--retries", "N", Network.retries, "Retries of a failed request.")]

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
GpuOption = Annotated[str | None, typer.Option("--gpu", metavar="GPU", help="The GPU; by default B200.")]
StackOption = Annotated[
    str | None, typer.Option("--stack", metavar="VERSION", help="The evaluation stack; by default the newest.")
]


def data_dir_of(context: typer.Context) -> DataDir:
    """From the `data_dir` parameter of the command or of the program, else the environment."""
    root = Path(_value(context, "data_dir") or "data").expanduser()
    if root.exists() and not root.is_dir():
        raise UsageError(f"the data directory {root} is a file; name the folder that holds warehouse.duckdb")
    return DataDir(root)


def warehouse_of(context: typer.Context) -> AbstractContextManager["DuckDBPyConnection"]:
    from pipeline.answers.query import reading

    return reading(data_dir_of(context))


def network_of(context: typer.Context) -> Network:
    return Network(
        base_url=_value(context, "base_url") or Network.base_url,
        kernelindex_url=_value(context, "kernelindex_url") or Network.kernelindex_url,
        rate=_number(context, "rate", Network.rate),
        retries=int(_number(context, "retries", Network.retries)),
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
    given = (scope.params.get(name) for scope in (context, context.find_root()))
    flag = next((str(value) for value in given if value is not None), None)
    return flag or os.environ.get(f"PIPELINE_{name.upper()}")


def _number(context: typer.Context, name: str, default: float) -> float:
    text = _value(context, name)
    try:
        number = float(text) if text else default
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise UsageError(f"--{name} or PIPELINE_{name.upper()} must be a number from 0 up, not {text!r}")
    return number
