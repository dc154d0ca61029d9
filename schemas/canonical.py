"""RFC 8785 canonical JSON, and the digests built on it."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import orjson
import rfc8785

# orjson is much faster than rfc8785, but may write these differently: floats such as 1.0, exponents, very small or very
# long numbers, and NaN, which orjson writes as null. If this pattern matches orjson's output, rfc8785 is used instead.
# A false match inside a string only costs time; the lookbehind keeps digests such as "sha256:12e4..." from matching.
_RISKY_NUMBER = re.compile(rb"[:,\[](?<!sha256:)(?:-?\d++(?:\.0(?:\D|000)|(?:\.\d++)?e)|-?\d{16}|null)")
# orjson would serialise times and dataclasses, which rfc8785 refuses. The passthrough options make both refuse them.
_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


def canonical_json(value: Any) -> bytes:
    """Raises ValueError for a value that has no canonical form, such as NaN."""
    try:
        # Wrapped in a list, because the pattern only finds a number that follows `:`, `,` or `[`.
        fast = orjson.dumps([value], option=_OPTIONS)
    except TypeError:
        return rfc8785.dumps(value)
    # Beyond ASCII, RFC 8785 orders keys by UTF-16 units and orjson by code points.
    if fast.isascii() and not _RISKY_NUMBER.search(fast):
        return fast[1:-1]
    return rfc8785.dumps(value)


def digest_bytes(canonical: bytes) -> str:
    return "sha256:" + hashlib.sha256(canonical).hexdigest()


def digest_of(value: Any) -> str:
    return digest_bytes(canonical_json(value))


def hashed_part(manifest: Mapping[str, Any]) -> bytes:
    """The bytes to hash for a manifest (a JSON description of part of a benchmark run): all but its metadata."""
    return canonical_json({"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "spec": manifest["spec"]})


def manifest_digest(manifest: Mapping[str, Any]) -> str:
    return digest_bytes(hashed_part(manifest))


def comparison_key(
    *, operation: str, workload: str, protocol: str, environment: str, correctness: Mapping[str, Any]
) -> str:
    """Runs share this key if their latencies may be compared. `correctness` is from the workload manifest's `spec`."""
    return digest_of(
        {
            "v": 1,
            "operation": operation,
            "workload": workload,
            "protocol": protocol,
            "environment": environment,
            "correctness": digest_of({"correctness": correctness}),
            "metric": "latency:mean:ns",
        }
    )
