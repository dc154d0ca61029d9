"""Data as the pages' scripts take it: JSON, gzipped, in base64. See assets/data.js."""

import gzip
from base64 import b64encode

import orjson

DataFile = tuple[str, object]  # Its name under data/, without the suffix, and what it holds.


def pack(value: object) -> str:
    return b64encode(gzip.compress(orjson.dumps(value), compresslevel=7, mtime=0)).decode()


def as_script(name: str, value: object) -> tuple[str, str]:
    """Its path and text. A page opened from disk may load a script, but not fetch JSON."""
    return f"data/{name}.js", f'receiveData("{name}", "{pack(value)}");\n'
