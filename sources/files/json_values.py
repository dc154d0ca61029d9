"""Stream the JSON values of a text: one value, an array's elements, JSON Lines or values side by side."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from schemas.errors import BadDocumentError, LimitError, UnrecognisedError
from schemas.limits import MAX_JSON_DEPTH, MAX_REPLY_BYTES
from sources.json_text import parse_json

# Joining files leaves byte-order marks between values, and DOS tools an end-of-file mark.
BLANKS = " \t\n\ufeff\x1a"

_BLANK_RUN = re.compile(f"[{BLANKS}]*")
_CUT_TOKEN = re.compile(r"[.eE][-+]?|\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?")
_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
_LONGEST_TOKEN = 16


@dataclass(frozen=True, slots=True)
class Item:
    """A value and where it begins."""

    value: Any
    line: int
    size: int
    index: int | None = None  # Its place in an array, which may all be on one line.

    @property
    def where(self) -> str:
        return f"line {self.line}" if self.index is None else f"line {self.line}, item {self.index + 1}"


def json_items(texts: Iterable[str]) -> Iterator[Item]:
    """Every value at the top level; an array there stands for its elements."""
    scanner = Scanner(texts)
    if not scanner.peek():
        raise UnrecognisedError("the file is empty")
    while scanner.peek():
        if scanner.take("["):
            yield from _elements(scanner)
        else:
            yield scanner.item()


def _elements(scanner: "Scanner") -> Iterator[Item]:
    index = 0
    while not scanner.take("]"):
        if index and not scanner.take(",") and scanner.peek():
            raise BadDocumentError(f"line {scanner.line}: invalid JSON: expecting ',' or ']'")
        yield scanner.item(index)
        index += 1


class Scanner:
    """A position in a stream of text, of which little more than one value is held at a time."""

    def __init__(self, texts: Iterable[str], line: int = 1) -> None:
        self.line = line
        self._texts = iter(texts)
        self._text = ""
        self._position = 0

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while True:
            blanks = _BLANK_RUN.match(self._text, self._position)
            assert blanks is not None
            self._advance(blanks.end())
            if self._position < len(self._text) or not self._read_on():
                return self._text[self._position : self._position + 1]

    def take(self, character: str) -> bool:
        if found := self.peek() == character:
            self._position += 1
        return found

    def item(self, index: int | None = None) -> Item:
        self.peek()
        try:
            end = self._end_of_value()
            utf8 = self._text[self._position : end].encode()
            _check_size(len(utf8))
            # Parsed anew as a live reply is, so that a replay gives the same values; an array counts as a level.
            value = parse_json(utf8) if index is None else parse_json(b"[%b]" % utf8)[0]
        except json.JSONDecodeError as error:
            line = self.line + self._text.count("\n", self._position, error.pos)
            if _is_cut_short(error):
                raise BadDocumentError(f"line {line}: truncated: the JSON ends early") from error
            cause = error.msg.removesuffix(" at")
            found = error.doc[error.pos : error.pos + 20]
            raise BadDocumentError(f"line {line}: invalid JSON: {cause[0].lower()}{cause[1:]} at {found!r}") from error
        except RecursionError:
            raise LimitError(
                f"line {self.line}: JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"
            ) from None
        except ValueError as error:  # Python refuses integers of thousands of digits.
            raise BadDocumentError(f"line {self.line}: invalid JSON: a number is too long") from error
        except BadDocumentError as error:
            if str(error).startswith("line "):
                raise
            raise type(error)(f"line {self.line}: {error}") from error
        item = Item(value, self.line, end - self._position, index)
        self._advance(end)
        return item

    def _end_of_value(self) -> int:
        while True:
            try:
                end = _DECODER.raw_decode(self._text, self._position)[1]
            except json.JSONDecodeError as error:
                if not (_is_cut_short(error) and self._read_on()):
                    raise
            else:
                # A number that stops near the end of what has been read may go on.
                if len(self._text) - end > _LONGEST_TOKEN:
                    return end
                if not self._read_on():
                    if _CUT_TOKEN.fullmatch(self._text, end):
                        raise json.JSONDecodeError("Expecting a digit", self._text, end)
                    return end

    def _read_on(self) -> bool:
        """At least double the unread text, so that parsing a long value again and again stays linear."""
        held = len(self._text) - self._position
        _check_size(held - _LONGEST_TOKEN)
        more, size = [], 0
        for text in self._texts:
            more.append(text)
            size += len(text)
            if size > held or size + held > MAX_REPLY_BYTES + _LONGEST_TOKEN:
                break
        if size:
            self._text, self._position = "".join([self._text[self._position :], *more]), 0
        return size > 0

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position


def _check_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        raise LimitError(f"larger than the limit of {MAX_REPLY_BYTES / 2**20:g} MiB for one JSON value")


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    """Whether more text could have made the value valid."""
    rest = error.doc[error.pos :].rstrip()
    return (
        error.msg.startswith("Unterminated string")
        or any(word.startswith(rest) for word in _WORDS)
        or _CUT_TOKEN.fullmatch(rest) is not None
    )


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
