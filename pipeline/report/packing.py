"""Data as the pages' scripts take it: JSON, gzipped, in base64. See assets/data.js."""

import gzip
from base64 import b64encode
from collections.abc import Iterator

import orjson

DataFile = tuple[str, object]  # Its name under data/, without the suffix, and what it holds.


def pack(value: object) -> str:
    """An iterator becomes a list. Its items are encoded one by one, since they take far more memory than their JSON."""
    text = b"[%s]" % b",".join(map(orjson.dumps, value)) if isinstance(value, Iterator) else orjson.dumps(value)
    return b64encode(gzip.compress(text, compresslevel=9, mtime=0)).decode()


def as_script(name: str, value: object) -> tuple[str, str]:
    """Its path and text. A page opened from disk may load a script, but not fetch JSON."""
    return f"data/{name}.js", f'receiveData("{name}", "{pack(value)}");\n'
