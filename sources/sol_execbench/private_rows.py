"""Take private submissions and per-case timings out of a saved reply, wherever in it they are."""

import json
from contextlib import suppress

from schemas.api import is_private_row
from schemas.errors import LimitError
from sources.files.document import Document
from sources.json_text import parse_json


def without_private_rows(document: Document) -> bytes | None:
    """The document's public part as JSON Lines, or None if nothing in it is private."""
    values = [item.value for item in document.items()]
    public = _public_part(values)
    assert isinstance(public, list)
    # Compared as text, since NaN is not equal to itself.
    lines = [json.dumps(value) for value in public]
    return None if lines == [json.dumps(value) for value in values] else "\n".join(lines).encode()


def _public_part(value: object) -> object:
    if isinstance(value, list):
        return [_public_part(child) for child in value if not _is_private(child)]
    if isinstance(value, dict):
        timings = {"benchmark_results": None} if value.get("benchmark_results") else {}
        return {key: _public_part(child) for key, child in value.items() if not _is_private(child)} | timings
    if isinstance(value, str) and '"status"' in value:  # A saved file may hold a reply as a JSON string.
        with suppress(ValueError, LimitError):
            reply = parse_json(value.encode())
            public = json.dumps(_public_part(reply))
            return value if public == json.dumps(reply) else public
    return value


def _is_private(value: object) -> bool:
    if isinstance(value, dict) and value.keys() == {"data"}:  # The reply for one submission.
        return is_private_row(value["data"])
    return is_private_row(value)
