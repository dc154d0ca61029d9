"""Documents made in memory, the ways in which people save them, and small synthetic replies and traces."""

import gzip
import io
import json
import os
from pathlib import Path

import pytest
import zstandard

from sources.files.document import Document
from sources.registry import recognise

REAL_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
# Under CI, a ../shared that lacks its data is a fault, so the tests run and fail.
SKIPS_REAL_DATA = not (REAL_DATA.parent if os.environ.get("CI") else REAL_DATA).is_dir()
needs_real_data = pytest.mark.skipif(SKIPS_REAL_DATA, reason="the real data in ../shared is absent")

SAVED_FORMS = {
    "utf-8": str.encode,
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-16-le with a mark": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be with a mark": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32-le with a mark": lambda text: ("\ufeff" + text).encode("utf-32-le"),
    "utf-32-be with a mark": lambda text: ("\ufeff" + text).encode("utf-32-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n") + "\n\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode(), mtime=0),
    "gzip in two members": lambda text: gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "zstd in two frames": lambda text: zstandard.compress(text[:9].encode()) + zstandard.compress(text[9:].encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


class _Pipe(io.RawIOBase):
    """Cannot seek, and gives fewer bytes than were asked for."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._content.readinto(memoryview(buffer)[:50_001])


def document_of(content):
    """`content` is bytes, text, or a value to write as JSON."""
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False)
    raw = content.encode() if isinstance(content, str) else content
    return Document(lambda: _Pipe(raw))


def records_of(content):
    document = document_of(content)
    return list(recognise(document).parse(document))


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def quote_numbers(value):
    if isinstance(value, dict):
        return {key: quote_numbers(child) for key, child in value.items()}
    if isinstance(value, list):
        return [quote_numbers(child) for child in value]
    return str(value) if type(value) in (int, float) else value


def submission_row(submission_id=1, **changes):
    return {
        "id": submission_id,
        "user_id": 7,
        "username": "synthétique-07",
        "kernel_id": 1,
        "kernel_name": "001_synthetic_norm",
        "submission_mode": "release",
        "status": "COMPLETED",
        "is_correct": True,
        "sol_score": 0.5,
        "latency_ms": 1.25,
        "gpu_type": "B200",
        "submitted_at": "2026-08-01T10:00:00",
    } | changes


def trace_line(batch=1, **evaluation):
    return {
        "definition": "001_synthetic_norm",
        "solution": "synthétique",
        "workload": {"axes": {"batch": batch}},
        "evaluation": {
            "status": "PASSED",
            "performance": {"latency_ms": 0.25, "reference_latency_ms": 0.0},
            "environment": {"hardware": "NVIDIA B200"},
        }
        | evaluation,
    }
