"""Split a text into its JSON values, each with its line number.

`json.loads` needs the whole text to be one value. Our inputs may hold several indented values one after another, or
JSON in the middle of a web page's text.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from schemas.errors import BadDocumentError, LimitError, UnrecognisedError
from schemas.limits import MAX_REPLY_BYTES
from sources.json_text import TOO_DEEP, parse_json

# Byte-order marks (left by concatenating files) and the end-of-file mark of DOS tools count as whitespace too.
BLANKS = " \t\n\ufeff\x1a"

_NOT_BLANK = re.compile(f"[^{BLANKS}]")
_CUT_TOKEN = re.compile(r"[.eE][-+]?|\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?")
_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")


@dataclass(frozen=True, slots=True)
class Item:
    value: Any
    line: int
    end: int
    index: int | None = None  # The index in a top-level array. The line is not enough if the array is on one line.

    @property
    def where(self) -> str:
        return f"line {self.line}" if self.index is None else f"line {self.line}, item {self.index + 1}"


def json_items(text: str) -> Iterator[Item]:
    """Every top-level value. A top-level array gives its elements one by one."""
    position = _skip_blanks(text, 0)
    if position == len(text):
        raise UnrecognisedError("the file is empty")
    line, counted = 1, 0

    def item_at(start: int, index: int | None) -> Item:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, start), start
        return json_item(text, start, line, index)

    while position < len(text):
        if text[position] != "[":
            yield (item := item_at(position, None))
            position = _skip_blanks(text, item.end)
            continue
        position, index = _skip_blanks(text, position + 1), 0
        while not text.startswith("]", position):
            if index and text.startswith(",", position):
                position = _skip_blanks(text, position + 1)
            elif index:
                error = json.JSONDecodeError("Expecting ',' or ']'", text, position)
                raise BadDocumentError(f"line {error.lineno}: {_explain(error)}")
            yield (item := item_at(position, index))
            position, index = _skip_blanks(text, item.end), index + 1
        position = _skip_blanks(text, position + 1)


def json_item(text: str, start: int, line: int, index: int | None = None) -> Item:
    """The value that begins at `start`, which is on `line`."""
    try:
        end = _DECODER.raw_decode(text, start)[1]
        utf8 = text[start:end].encode()
        if len(utf8) > MAX_REPLY_BYTES:
            raise LimitError(f"larger than the limit of {MAX_REPLY_BYTES / 2**20:g} MiB for one JSON value")
        # Parse the value again with the parser for live replies, so that a saved reply gives the same values. An
        # array's element is put in brackets, so that the array still counts towards the nesting limit.
        return Item(parse_json(utf8) if index is None else parse_json(b"[%b]" % utf8)[0], line, end, index)
    except json.JSONDecodeError as error:
        line += text.count("\n", start, error.pos)
        raise BadDocumentError(f"line {line}: {_explain(error)}") from error
    except RecursionError:
        raise LimitError(f"line {line}: {TOO_DEEP}") from None
    except ValueError as error:  # Python refuses integers of thousands of digits.
        raise BadDocumentError(f"line {line}: invalid JSON: a number is too long") from error
    except BadDocumentError as error:
        raise type(error)(f"line {line}: {error}") from error


def _skip_blanks(text: str, position: int) -> int:
    found = _NOT_BLANK.search(text, position)
    return found.start() if found else len(text)


def _explain(error: json.JSONDecodeError) -> str:
    """Describe a syntax error. It is reported as truncation if more text could have made the JSON valid."""
    rest = error.doc[error.pos :].rstrip()
    is_cut_word = any(word.startswith(rest) for word in _WORDS)
    if error.msg.startswith("Unterminated string") or is_cut_word or _CUT_TOKEN.fullmatch(rest):
        return "truncated: the JSON ends early"
    cause = error.msg.removesuffix(" at")
    return f"invalid JSON: {cause[0].lower()}{cause[1:]} at {rest[:20]!r}"


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value != members[key] and repr(value) != repr(members[key]):  # NaN differs from itself.
                raise BadDocumentError(
                    f"ambiguous JSON: an object has the key {key!r:.60} twice, with different values"
                )
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous)
