"""Data as the pages' scripts take it: JSON, gzipped, in base64. See assets/data.js."""

import gzip
from base64 import b64encode
from collections.abc import Iterator

import orjson

DataFile = tuple[str, object]  # Its name under data/, without the suffix, and what it holds.


def pack(value: object) -> str:
    text = _as_list(value) if isinstance(value, Iterator) else orjson.dumps(value)
    return b64encode(gzip.compress(text, compresslevel=9, mtime=0)).decode()


def _as_list(items: Iterator[object]) -> bytes:
    """Encodes them one by one, since all the items at once would take far more memory than their JSON."""
    text = bytearray()
    for item in items:
        text += b"," + orjson.dumps(item)
    return b"[%s]" % text[1:]


def as_script(name: str, value: object) -> tuple[str, str]:
    """Its path and text. A page opened from disk may load a script, but not fetch JSON."""
    return f"data/{name}.js", f'receiveData("{name}", "{pack(value)}");\n'
