"""Manifests, laid out as KernelIndex's run pages lay them out."""

import json
import sys
from typing import Any

from duckdb import DuckDBPyConnection

from pipeline.render.rows import print_json
from pipeline.render.text import printable_json


class _Number(str):
    """A number in its stored spelling, which is RFC 8785's and the pages': 0.00005, where Python writes 5e-05."""


def read_manifests(connection: DuckDBPyConnection, *digests: str) -> dict[str, Any]:
    """Those of the manifests that the warehouse has, by digest."""
    # A query each: DuckDB pushes one equality down to the scan, and is several times slower with a list.
    rows = [
        row
        for digest in digests
        for row in connection.execute("select digest, body from manifests where digest = ?", [digest]).fetchall()
    ]
    return {digest: json.loads(body, parse_float=_Number) for digest, body in rows}


def read_page_json(connection: DuckDBPyConnection, run_digest: str) -> dict[str, Any]:
    """What a run page embeds: the run, with its protocol and its environment."""
    run = read_manifests(connection, run_digest)[run_digest]
    digests = {"protocol": run["spec"]["protocolDigest"], "environment": run["spec"]["environmentDigest"]}
    shared = read_manifests(connection, *digests.values())
    return {"run": run} | {name: shared[digest] for name, digest in digests.items()}


def print_manifest(value: dict[str, Any]) -> None:
    lines = _laid_out(value, "").split("\n")
    print_json((printable_json(line) if sys.stdout.isatty() else line) + "\n" for line in lines)


def _laid_out(value: Any, indent: str) -> str:
    """Keys go by length, then bytewise, as PostgreSQL's jsonb keeps them."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
        members = [f"{inner}{_laid_out(key, inner)}: {_laid_out(value[key], inner)}" for key in keys]
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
