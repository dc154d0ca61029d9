"""Identifies the code that turns an archive into a warehouse. A warehouse that other code built is built anew."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import orjson

_ROOT = Path(__file__).parents[2]
# Whole folders, so that a new file is covered and nobody has to remember to raise a version number.
_COVERED = ("schemas", "sources", "warehouse", "pipeline/normalize", "pipeline/release/build.py")
# These fetch, store, publish or tell. None of them decides what a warehouse holds.
_LEFT_OUT = (
    "schemas/errors.py",
    "schemas/summary.py",
    "schemas/traces.py",
    "schemas/version.py",
    "sources/http/",
    "sources/sol_execbench/api.py",
    "sources/sol_execbench/fetches.py",
    "sources/sol_execbench/listing.py",
    "sources/sol_execbench/older_rows.py",
    "sources/sol_execbench/private_rows.py",
    "sources/traces.py",
    "warehouse/archive/",
    "warehouse/durable.py",
    "warehouse/feed/news.py",
    "warehouse/feed/sql/",
    "warehouse/public_facts.py",
    "warehouse/releases/",
    "warehouse/sql/public_facts.sql",
    "warehouse/views_doc.py",
)
# A line's own comment, or one after two spaces. The header of a SQL file is no comment: the warehouse stores it.
_COMMENT = {".py": re.compile(r"(^\s*#|  # ).*"), ".sql": re.compile(r"(^\s*--|  -- ).*"), ".toml": re.compile("^#.*")}
_SQL_HEADER = re.compile(r"(--.*\n)*")


@cache
def fingerprint() -> str:
    return fingerprint_of(_ROOT)


def fingerprint_of(root: Path) -> str:
    digest = hashlib.sha256(orjson.__version__.encode())  # Content ids depend on how it spells numbers.
    for name, path in sorted(_covered_files(root)):
        digest.update(f"{name}\n{_without_comments(path)}\n".encode())
    return digest.hexdigest()


def _covered_files(root: Path) -> Iterator[tuple[str, Path]]:
    for place in _COVERED:
        for path in [root / place, *(root / place).rglob("*")]:
            name = path.relative_to(root).as_posix()
            if path.suffix in _COMMENT and not name.startswith(_LEFT_OUT):
                yield name, path


def _without_comments(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    header = _SQL_HEADER.match(text)
    lines = (_COMMENT[path.suffix].sub("", line) for line in text.splitlines())
    return (header[0] if header else "") + "\n".join(filter(None, lines))
