"""Quote text for SQL statements that take no parameters, such as ATTACH, COPY and COMMENT."""

from pathlib import Path


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """The path is made absolute, so that DuckDB cannot mistake it for a URL or expand a leading `~`."""
    return text_literal(str(path.absolute()))
