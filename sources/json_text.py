"""Parse one JSON text within the nesting limit."""

import json
from typing import Any

import orjson

from schemas.errors import LimitError
from schemas.limits import MAX_JSON_DEPTH

TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"


def parse_json(body: bytes) -> Any:
    """Raises ValueError if the text is not JSON, and LimitError if it nests too deep."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        try:
            value = json.loads(body)  # It accepts NaN, so that validation can reject the one row.
        except RecursionError:
            raise LimitError(TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return value
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise LimitError(TOO_DEEP)
