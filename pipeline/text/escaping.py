"""Escapes untrusted text, such as usernames, for terminals, spreadsheets and Markdown."""

import codecs
import json
import re

ASCII_SUBSTITUTES = "ascii_substitutes"  # The name of a codec error handler, for str.encode(errors=...).

# Controls, line breaks, marks that reorder or hide text, and lone surrogates. The joiners U+200C and U+200D stay,
# since emoji and several scripts need them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb]"
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_MARKDOWN_SYNTAX = re.compile(
    r"""
      (?P<inert> (?<=[^\W_]) _+ (?=[^\W_]) )  # Inside a word, underscores never mean emphasis.
    | [\\`*_\[\]|~$&<>]
    | :(?=//) | (?<=www)\.                    # What would make a link of a bare address.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TO_ASCII = str.maketrans({"µ": "u", "×": "x", "·": "-", "–": "-", "…": "...", "→": "->"})
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def printable(text: str) -> str:
    """Replaces control characters, line breaks and invisible marks with escapes such as \\x1b."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_spell_out, text)


def printable_json(text: str) -> str:
    """Like `printable`, for a line of JSON. It uses JSON's own escapes, so the parsed value does not change."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_json_escape, text)


def ascii_json(text: str) -> str:
    return _BEYOND_ASCII.sub(_json_escape, text)


def defuse(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula, such as "=1+1"."""
    return "'" + text if _FORMULA.match(text) else text


def escape_markdown(text: str) -> str:
    """Escapes text so that Markdown shows it literally and on one line, even in a table cell."""
    return _MARKDOWN_SYNTAX.sub(_escape_syntax, printable(text))


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def _json_escape(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]


def _escape_syntax(match: re.Match[str]) -> str:
    return match["inert"] or _ENTITIES.get(match[0], "\\" + match[0])


def _substitute(error: UnicodeError) -> tuple[bytes, int]:
    """Encodes our own symbols as similar ASCII ("µ" as "u"), and any other character as a backslash escape."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return error.object[error.start : error.end].translate(_TO_ASCII).encode("ascii", "backslashreplace"), error.end


codecs.register_error(ASCII_SUBSTITUTES, _substitute)
