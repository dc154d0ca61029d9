"""Identifies the code that turns an archive into a warehouse. A warehouse that other code built is built anew."""

import hashlib
from functools import cache
from pathlib import Path

import orjson

_ROOT = Path(__file__).parents[2]
# Whole folders, so that nobody has to remember to raise a version number.
_FOLDERS = ("schemas", "sources", "warehouse", "pipeline/normalize")


@cache
def fingerprint() -> str:
    digest = hashlib.sha256(orjson.__version__.encode())  # Content ids depend on how it spells numbers.
    for folder in _FOLDERS:
        for path in sorted((_ROOT / folder).rglob("*")):
            if path.suffix in (".py", ".sql", ".toml"):
                digest.update(path.relative_to(_ROOT).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()
