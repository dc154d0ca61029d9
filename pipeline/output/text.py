"""Keeping other people's text harmless in terminals, spreadsheets and Markdown, and spelling a latency."""

import codecs
import re

ASCII_STAND_INS = "ascii_stand_ins"  # An `errors` argument for encoding text that people read.

# Controls, line breaks, marks that reorder or hide text, and lone surrogates. The joiners U+200C and U+200D stay,
# since emoji and several scripts need them.
UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb]"
)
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
# Each unit, how many of it make a millisecond, its decimals, and the figure from which the next entry takes over.
_LATENCY_UNITS = (("ns", 1e6, 0, 1000), ("µs", 1e3, 2, 10), ("µs", 1e3, 1, 1000), ("ms", 1.0, 2, 1000))


def printable(text: str) -> str:
    """One line that cannot steer a terminal: whatever could is spelled out, like \\x1b."""
    return text if text.isprintable() else UNPRINTABLE.sub(_spell_out, text)


def defuse(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def escape_markdown(text: str) -> str:
    """One line that Markdown shows as it is, inside a table cell too."""
    return _MARKDOWN_SYNTAX.sub(_escape_syntax, printable(text))


def format_latency(ms: float) -> str:
    """A latency in a fitting unit, such as "1.51 ms" or "130.2 µs"."""
    for unit, per_ms, decimals, limit in _LATENCY_UNITS:
        if abs(round(ms * per_ms, decimals)) < limit:
            return f"{ms * per_ms:.{decimals}f} {unit}"
    return f"{ms / 1000:.2f} s"


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def _escape_syntax(match: re.Match[str]) -> str:
    return match["inert"] or _ENTITIES.get(match[0], "\\" + match[0])


def _stand_in(error: UnicodeError) -> tuple[bytes, int]:
    """Our own symbols get their ASCII likeness, and anything else an escape."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return error.object[error.start : error.end].translate(_STAND_INS).encode("ascii", "backslashreplace"), error.end


codecs.register_error(ASCII_STAND_INS, _stand_in)
