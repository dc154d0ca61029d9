"""Converts the values that DuckDB returns to plain text and to JSON, without losing precision."""

import json
import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from json.encoder import encode_basestring

from pipeline.text.escaping import printable_json


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def as_text(value: object) -> str:
    """Null is empty, times and durations are ISO 8601, and lists and structs are JSON."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return repr(value) if math.isfinite(value) else json.dumps(value)
        case Decimal():
            return f"{value:f}"
        case datetime():
            return (value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value).isoformat() + "Z"
        case timedelta():
            return _duration(value)
        case bytes():
            # DuckDB's own notation, so the text casts back to the same BLOB.
            return "".join(
                chr(byte) if 32 <= byte < 127 and byte not in b"\\'\"" else f"\\x{byte:02X}" for byte in value
            )
        case list() | tuple() | dict():
            return as_json(value)
    return str(value)


def as_json(value: object) -> str:
    """Decimals and huge integers keep every digit. JSON has no NaN or Infinity, so those become strings."""
    if value is None:
        return "null"
    if isinstance(value, int) or (isinstance(value, float | Decimal) and math.isfinite(value)):
        return as_text(value)
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_quoted(as_text(key))}: {as_json(item)}" for key, item in value.items()) + "}"
    return _quoted(as_text(value))


def _quoted(text: str) -> str:
    return printable_json(encode_basestring(text))


def _duration(span: timedelta) -> str:
    size = abs(span)
    minutes, seconds = divmod(size.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    fraction = f".{size.microseconds:06}".rstrip("0.")
    return f"{'-' if span.days < 0 else ''}P{size.days}DT{hours}H{minutes}M{seconds}{fraction}S"
