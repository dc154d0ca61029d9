"""Turn a file's bytes into text with LF line ends.

The encoding is chosen by fixed rules. A statistical detector can take valid UTF-8 with an unusual user name for
Windows-1252, and an archived file must give the same text every time that it is read.
"""

import codecs
import json

from schemas.errors import BadDocumentError


def decode(data: bytes, errors: str = "strict") -> str:
    encoding = json.detect_encoding(data)
    try:
        text = data.decode("Windows-1252" if encoding == "utf-8" and _is_windows_1252(data) else encoding, errors)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "ignore").count("\n") + 1
        if error.reason in ("unexpected end of data", "truncated data"):
            raise BadDocumentError(f"line {line}: truncated in the middle of a character") from error
        name = "Windows-1252" if error.encoding == "charmap" else error.encoding.upper()
        raise BadDocumentError(
            f"line {line}: byte 0x{error.object[error.start]:02x} is not valid in {name}, "
            "which the rest of the file is in; save it in one encoding"
        ) from error
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _is_windows_1252(data: bytes) -> bool:
    """True if bytes that are invalid in UTF-8 outnumber the valid non-ASCII characters.

    So a UTF-8 file with one stray byte is refused, instead of being read as Windows-1252 with its names garbled.
    """
    valid, size = codecs.utf_8_decode(data, "ignore")  # `size` excludes an incomplete character at the end.
    stray_bytes = size - len(valid.encode())
    accents = len(valid) - len(valid.encode("ascii", "ignore"))
    return stray_bytes > accents
