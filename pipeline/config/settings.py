"""Where the data is and how to reach the sources. Arguments override environment variables, which override defaults."""

import math
import os
from dataclasses import dataclass, field
from typing import TypedDict

from pipeline.config.argument_types import check_types
from pipeline.config.option_values import folder_of
from schemas.errors import UsageError
from schemas.limits import DEFAULT_TIMEOUT_SECONDS
from sources.kernelindex import DEFAULT_BASE_URL as KERNELINDEX_URL
from sources.sol_execbench import DEFAULT_BASE_URL
from warehouse.archive.layout import DataDir

_LONGEST_TIMEOUT_SECONDS = 86400

StrPath = str | os.PathLike[str]


class Settings(TypedDict, total=False):
    """Keyword arguments that mean the same as the flags of these names. `token` overrides SOL_EXECBENCH_TOKEN."""

    base_url: str | None
    kernelindex_url: str | None
    rate: float | str | None
    retries: int | str | None
    timeout: float | str | None
    token: str | None


@dataclass(frozen=True)
class Network:
    base_url: str = DEFAULT_BASE_URL
    kernelindex_url: str = KERNELINDEX_URL
    rate: float = 8  # Requests a second over all connections; 0 lifts the limit.
    retries: int = 5
    timeout: float = DEFAULT_TIMEOUT_SECONDS  # Seconds to wait for a reply.
    token: str | None = field(default=None, repr=False)


def data_dir_from(given: StrPath | None) -> DataDir:
    check_types(data_dir=given)
    root = folder_of(_or_environment(given and os.fspath(given), "data_dir") or "data", "--data-dir")
    if root.exists() and not root.is_dir():
        raise UsageError(f"the data directory {root} is a file; name the folder that holds warehouse.duckdb")
    return DataDir(root)


def network_from(settings: Settings) -> Network:
    if unknown := sorted(settings.keys() - Settings.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    check_types(**settings)
    return Network(
        base_url=_or_environment(settings.get("base_url"), "base_url") or Network.base_url,
        kernelindex_url=_or_environment(settings.get("kernelindex_url"), "kernelindex_url") or Network.kernelindex_url,
        rate=_number(settings.get("rate"), "rate", Network.rate),
        retries=int(_number(settings.get("retries"), "retries", Network.retries)),
        timeout=timeout_from(settings.get("timeout")),
        token=(settings.get("token") or os.environ.get("SOL_EXECBENCH_TOKEN", "")).strip() or None,
    )


def timeout_from(given: float | str | None) -> float:
    seconds = _number(given, "timeout", Network.timeout)
    if not 0 < seconds <= _LONGEST_TIMEOUT_SECONDS:
        raise UsageError(f"--timeout or PIPELINE_TIMEOUT must be above 0 and at most a day, not {seconds:g} seconds")
    return seconds


def _or_environment(given: object, name: str) -> str:
    return os.environ.get(f"PIPELINE_{name.upper()}", "") if given in (None, "") else str(given)


def _number(given: float | str | None, name: str, default: float) -> float:
    text = _or_environment(given, name)
    try:
        number = float(text) if text else default
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise UsageError(f"--{name} or PIPELINE_{name.upper()} must be a number from 0 up, not {text!r}")
    return number
