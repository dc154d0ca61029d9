"""Check the argument types of `pipeline.ingest` and the other public functions, since a caller can pass anything."""

import os
from collections.abc import Iterable
from datetime import date, timedelta
from numbers import Integral, Real
from types import NoneType

from schemas.errors import UsageError

_TEXT = (str, NoneType), "text"
_NUMBER = (Real, str, NoneType), "a number"
_DAY = (date, str, NoneType), "a date, a datetime or text"
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "data_dir": ((str, os.PathLike, NoneType), "a path"),
    "paths": ((str, os.PathLike), "a path"),
    **dict.fromkeys(("kernels", "user", "users"), ((str, Integral), "an id or a name")),
    "kernel": ((str, Integral, NoneType), "an id or a name"),
    "slowdown": ((Real,), "a number"),
    **dict.fromkeys(("full", "cases", "by_file", "best_of", "check"), ((bool,), "True or False")),
    "max_age": ((timedelta, str), "a timedelta, or text like '24h'"),
    "source": ((str,), "text"),
    **dict.fromkeys(("since", "until", "as_of"), _DAY),
    **dict.fromkeys(("base_url", "kernelindex_url", "token", "stack"), _TEXT),
    **dict.fromkeys(("rate", "retries", "timeout"), _NUMBER),
}


def check_types(**arguments: object) -> None:
    """Raises UsageError for a wrong type. The message never shows the value, which may be a token."""
    for name, given in arguments.items():
        types, words = _TYPES[name]
        value = os.fspath(given) if isinstance(given, os.PathLike) and os.PathLike in types else given  # May be bytes.
        if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
            raise UsageError(f"{name} takes {words}, not {type(value).__name__}")


def texts_of(name: str, given: object) -> list[str]:
    """Check an argument that takes one value or several, and return the values as a list of strings."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    for value in values:
        check_types(**{name: value})
    return [os.fspath(value) if isinstance(value, os.PathLike) else str(value) for value in values]
