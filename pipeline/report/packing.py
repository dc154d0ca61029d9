"""Packs data for the pages' scripts as JSON, gzipped and in base64. assets/data.js unpacks it."""

import gzip
from base64 import b64encode
from collections.abc import Iterator

import orjson

DataFile = tuple[str, object]  # The file's name under data/, without the suffix, and its content.


def pack(value: object) -> str:
    text = _as_list(value) if isinstance(value, Iterator) else orjson.dumps(value)
    return b64encode(gzip.compress(text, compresslevel=9, mtime=0)).decode()


def _as_list(items: Iterator[object]) -> bytes:
    """Encodes the items as a JSON list one at a time. Holding them all would take far more memory than their JSON."""
    text = bytearray()
    for item in items:
        text += b"," + orjson.dumps(item)
    return b"[%s]" % text[1:]


def as_script(name: str, value: object) -> tuple[str, str]:
    """The path and text of a data file. It is a script because a page opened from disk is not allowed to fetch JSON."""
    return f"data/{name}.js", f'receiveData("{name}", "{pack(value)}");\n'
