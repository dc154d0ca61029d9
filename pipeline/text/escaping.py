"""Keeping other people's text harmless in terminals, spreadsheets and Markdown."""

import codecs
import json
import re

ASCII_SUBSTITUTES = "ascii_substitutes"  # An `errors` argument for encoding text that people read.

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
_STAND_INS = str.maketrans({"µ": "u", "×": "x", "·": "-", "–": "-", "…": "...", "→": "->"})
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def printable(text: str) -> str:
    """One line that cannot steer a terminal: whatever could is spelled out, like \\x1b."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_spell_out, text)


def printable_json(text: str) -> str:
    """One line of JSON, with the same value, that cannot steer a terminal."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_json_escape, text)


def ascii_json(text: str) -> str:
    return _BEYOND_ASCII.sub(_json_escape, text)


def defuse(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def escape_markdown(text: str) -> str:
    """One line that Markdown shows as it is, inside a table cell too."""
    return _MARKDOWN_SYNTAX.sub(_escape_syntax, printable(text))


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def _json_escape(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]


def _escape_syntax(match: re.Match[str]) -> str:
    return match["inert"] or _ENTITIES.get(match[0], "\\" + match[0])


def _substitute(error: UnicodeError) -> tuple[bytes, int]:
    """Our own symbols get their ASCII likeness, and anything else an escape."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return error.object[error.start : error.end].translate(_STAND_INS).encode("ascii", "backslashreplace"), error.end


codecs.register_error(ASCII_SUBSTITUTES, _substitute)
