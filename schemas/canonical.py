"""RFC 8785 canonical JSON, and the digests built on it."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import orjson
import rfc8785

# Where orjson and RFC 8785 may part: integral floats, exponents, very small or very long numbers, and NaN,
# which orjson writes as null. A match inside a string only costs the slow path, which digests are spared.
_RISKY_NUMBER = re.compile(rb"[:,\[](?<!sha256:)(?:-?\d++(?:\.0(?:\D|000)|(?:\.\d++)?e)|-?\d{16}|null)")
# Times and dataclasses are not JSON: passed through, they are refused on both paths instead of on one.
_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


def canonical_json(value: Any) -> bytes:
    """Raises ValueError for a value that has no canonical form, such as NaN."""
    try:
        # The list gives a bare number the context that the pattern looks for.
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
    """The bytes behind a manifest's digest: everything but its metadata."""
    return canonical_json({"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "spec": manifest["spec"]})


def manifest_digest(manifest: Mapping[str, Any]) -> str:
    return digest_bytes(hashed_part(manifest))


def comparison_key(
    *, operation: str, workload: str, protocol: str, environment: str, correctness: Mapping[str, Any]
) -> str:
    """The key that runs share when their latencies may be compared. `correctness` is the suite's own object."""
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
