"""Strict validation that still accepts harmless variants, such as numbers in quotes and times with a zone."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime, ValidationError

from schemas.clock import parse_time
from schemas.manifests import MAX_SAFE_INTEGER

# The upper limit keeps a latency in milliseconds exact when it is converted to whole nanoseconds.
Measure = Annotated[float, Field(ge=0, le=MAX_SAFE_INTEGER / 1e6)]
Moment = Annotated[NaiveDatetime, Field(strict=False, ge=datetime(2000, 1, 1), lt=datetime(2200, 1, 1))]
Name = Annotated[str, Field(min_length=1, max_length=100)]
# Any constraint, even this one, makes pydantic refuse a lone surrogate, which cannot be stored as UTF-8.
Text = Annotated[str, Field(min_length=0)]

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)
_WHOLE_NUMBER = re.compile(r"\s*([-+]?\d{1,30})(\.0*)?\s*", re.ASCII)
_TIME_ERRORS = frozenset({"timezone_naive", "datetime_parsing", "datetime_from_date_parsing"})


class Input(BaseModel):
    """The base class of everything read from outside. Unknown fields are ignored here; the parsers report them."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="ignore", defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], raw: object) -> Model:
    """Validate `raw`, converting values whose meaning is certain, such as "12" for 12. `raw` is not modified."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        for problem in error.errors():
            converted = _convert(problem["type"], problem["input"])
            if converted is not None:
                raw = _replace(raw, problem["loc"], converted)
    return model.model_validate(raw)


def explain(error: ValidationError) -> str:
    """One line that names each bad field, what is wrong with it and, if short, its value."""
    reasons = []
    for problem in error.errors()[:5]:
        field = ".".join(str(step) for step in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        shown = "" if isinstance(problem["input"], dict | list) else f" (got {problem['input']!r:.60})"
        reasons.append(f"{field}: {message}{shown}" if field else message + shown)
    return "; ".join(reasons).encode(errors="backslashreplace").decode()


def plausible_id(value: object) -> int | None:
    """The id in a row that failed validation, or None if the id is itself unreadable."""
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 16 else None


def _convert(error_type: str, value: object) -> object:
    if error_type == "int_type" and isinstance(value, str | float) and (whole := _WHOLE_NUMBER.fullmatch(str(value))):
        return int(whole[1])
    if not isinstance(value, str):
        return None
    if error_type == "float_type" and _NUMBER.fullmatch(value):
        return float(value)
    if error_type == "bool_type":
        return {"true": True, "false": False}.get(value.lower())
    if error_type in _TIME_ERRORS:
        with suppress(ValueError):
            return parse_time(value)
    return None


def _replace(container: Any, path: tuple[int | str, ...], value: object) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(container, dict) and step in container:
        return container | {step: _replace(container[step], rest, value)}
    if isinstance(container, list) and isinstance(step, int):
        return [*container[:step], _replace(container[step], rest, value), *container[step + 1 :]]
    return container  # Pydantic's path may name one of a union's types, which is not a key in the data.
