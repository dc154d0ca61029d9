"""Parse one JSON text within the nesting limit."""

import json
from itertools import chain
from typing import Any

import orjson

from schemas.errors import LimitError
from schemas.limits import MAX_JSON_DEPTH

TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"

_CONTAINERS = frozenset({dict, list})


def parse_json(body: bytes) -> Any:
    """Raises ValueError if the text is not JSON, and LimitError if it nests too deep."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        try:
            value = json.loads(body)  # This accepts NaN, so that validation rejects one row and not the whole text.
        except RecursionError:
            raise LimitError(TOO_DEEP) from None
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(MAX_JSON_DEPTH + 1):
        if not level:
            return value
        children = chain.from_iterable(item.values() if type(item) is dict else item for item in level)
        level = [child for child in children if type(child) in _CONTAINERS]
    raise LimitError(TOO_DEEP)
