"""Text in statements that take no parameters, such as ATTACH, COPY and COMMENT."""

from pathlib import Path


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """Absolute, so that DuckDB cannot take it for a URL or for a home folder."""
    return text_literal(str(path.absolute()))
