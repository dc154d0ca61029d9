"""Hash the code that turns an archive into a warehouse, so that a job can tell when a warehouse is out of date.

The fingerprint has two parts. If the code that makes the facts (the tables parsed from the archive) has changed, the
whole archive must be parsed again. If only the SQL models have changed, they are run again on the existing facts.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

import orjson

# Maps a path prefix to the part of the fingerprint that covers it; the longest matching prefix wins. None is for code
# that cannot change what a warehouse holds. Whole folders are listed, so that a new file is covered automatically.
_PARTS = {
    "pipeline/normalize/": "facts",
    "pipeline/release/build.py": "facts",
    "schemas/": "facts",
    "schemas/version.py": "models",  # The view `about` shows it.
    "sources/": "facts",
    "warehouse/": "facts",
    "warehouse/feed/": "models",
    "warehouse/feed/log.py": "facts",
    "warehouse/models.py": "models",
    "warehouse/sql/": "models",
    **{f"warehouse/sql/{name}.sql": "facts" for name in ("facts", "macros/has_result", "macros/rows_on")},
    **dict.fromkeys(f"schemas/{name}.py" for name in ("errors", "summary", "traces")),
    **dict.fromkeys(f"sources/{name}" for name in ("http/", "traces.py")),
    **dict.fromkeys(f"sources/sol_execbench/{name}.py" for name in ("api", "fetches", "listing", "older_rows")),
    **dict.fromkeys(["sources/sol_execbench/private_rows.py", "warehouse/feed/news.py", "warehouse/feed/sql/"]),
    **dict.fromkeys(f"warehouse/{name}" for name in ("archive/", "releases/", "sql/public_facts.sql")),
    **dict.fromkeys(f"warehouse/{name}.py" for name in ("durable", "memory", "public_facts", "views_doc")),
}
# Comments are left out of the hashes. Docstrings are not.
_COMMENT_SIGNS = {".py": "#", ".sql": "--", ".toml": "#"}
_SQL_HEADER = re.compile(r"(?:--.*\n)+")


@cache
def fingerprint() -> str:
    return fingerprint_of(Path(__file__).parents[2])


def has_same_facts(other: str) -> bool:
    return other.partition("-")[0] == fingerprint().partition("-")[0]


def fingerprint_of(root: Path) -> str:
    # The facts hold ids that are hashes of orjson's output, and another version of orjson may spell numbers otherwise.
    digests = {"facts": hashlib.sha256(orjson.__version__.encode()), "models": hashlib.sha256()}
    folders = ("pipeline/normalize", "pipeline/release", "schemas", "sources", "warehouse")
    for path in sorted(
        path for folder in folders for path in (root / folder).rglob("*") if path.suffix in _COMMENT_SIGNS
    ):
        name = path.relative_to(root).as_posix()
        if part := _PARTS.get(max(filter(name.startswith, _PARTS), key=len, default="")):
            text = path.read_text(encoding="utf-8")
            code = "\n".join(_code_lines(text, _COMMENT_SIGNS[path.suffix]))
            digests[part].update(f"{name}\n{code}\n".encode())
            # The header of a SQL file is a description, which the warehouse stores with the models.
            if header := _SQL_HEADER.match(text):
                digests["models"].update(header[0].encode())
    return "-".join(digest.hexdigest()[:32] for digest in digests.values())


def _code_lines(text: str, sign: str) -> list[str]:
    """Drop empty lines and comments. A comment is recognised if it has a line of its own, or follows two spaces."""
    return [
        line.partition(f"  {sign} ")[0] for line in text.splitlines() if line and not line.lstrip().startswith(sign)
    ]
