"""Parse one JSON text within the nesting limit, keeping NaN so that validation can name it."""

import json
from typing import Any

import orjson

from schemas.errors import LimitError
from schemas.limits import MAX_JSON_DEPTH

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"


def parse_json(utf8: bytes) -> Any:
    """Raises ValueError if the text is not JSON, and LimitError if it nests too deep."""
    try:
        value = orjson.loads(utf8)
    except orjson.JSONDecodeError:
        try:
            value = json.loads(utf8)
        except RecursionError:
            raise LimitError(_TOO_DEEP) from None
    if not _looks_shallow(utf8):
        _check_depth(value)
    return value


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise LimitError(_TOO_DEEP)


def _looks_shallow(utf8: bytes) -> bool:
    """Peel the innermost brackets a few times, which is far quicker than walking the value."""
    brackets = utf8.translate(_AS_SQUARE, _ALL_BUT_BRACKETS)
    for _ in range(10):
        brackets = brackets.replace(b"[]", b"")
    return not brackets
