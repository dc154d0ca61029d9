"""Tell a file's encoding from its bytes, and decode it to text with LF line ends."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from schemas.errors import BadDocumentError

BYTE_ORDER_MARK = "\ufeff"

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKED_ENCODINGS = ("UTF-32-LE", "UTF-32-BE", "UTF-8", "UTF-16-LE", "UTF-16-BE")
_ASCII = bytes(range(128))


def detect_encoding(chunks: Iterable[bytes]) -> str:
    """Reads every chunk, since the first byte that tells Windows-1252 from UTF-8 may be the last of the file."""
    rest = iter(chunks)
    first = next(rest, b"")
    if evident := _evident_encoding(first):
        for _ in rest:  # Reading on finds a cut or oversized file before anything is parsed.
            pass
        return evident
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    high_bytes = valid_bytes = valid_characters = 0
    for chunk in chain([first], rest):
        if not chunk.isascii():
            valid = decoder.decode(chunk).encode().translate(None, _ASCII)
            high_bytes += len(chunk.translate(None, _ASCII))
            valid_bytes += len(valid)
            valid_characters += len(valid.decode())
    stray_bytes = high_bytes - valid_bytes - len(decoder.getstate()[0])
    # UTF-8 with a stray byte stays UTF-8 and is refused: as Windows-1252 its names would be silently garbled.
    return "Windows-1252" if stray_bytes > valid_characters else "UTF-8"


def decode(chunks: Iterable[bytes], encoding: str, errors: str = "strict") -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    line = 1
    try:
        for index, chunk in enumerate(chunks):
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text if index else text.lstrip(BYTE_ORDER_MARK)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise BadDocumentError(
            f"line {line}: byte 0x{error.object[error.start]:02x} is not valid in {encoding}, "
            "which the rest of the file is in; save it in one encoding"
        ) from error
    try:
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise BadDocumentError(f"line {line}: truncated in the middle of a character") from error


def _evident_encoding(start: bytes) -> str | None:
    for encoding in _MARKED_ENCODINGS:
        if start.startswith(BYTE_ORDER_MARK.encode(encoding)):
            return encoding
    # Every format begins with an ASCII character, which has one zero byte in UTF-16.
    if len(start) >= 2 and start[:2].count(0) == 1:
        return "UTF-16-LE" if start[0] else "UTF-16-BE"
    return None
