"""Prints manifests (JSON descriptions of a run) in the layout of KernelIndex, a site that republishes the results."""

import json
import sys
from typing import Any

from pipeline.render.rows import print_json
from pipeline.text.escaping import printable_json


class _Number(str):
    """A number kept as its stored text. RFC 8785 and KernelIndex write 0.00005, where Python would write 5e-05."""


def manifest_lines(text: str) -> list[str]:
    return _laid_out(json.loads(text, parse_float=_Number), "").split("\n")


def print_manifest(text: str) -> None:
    lines = manifest_lines(text)
    print_json((printable_json(line) if sys.stdout.isatty() else line) + "\n" for line in lines)


def _laid_out(value: Any, indent: str) -> str:
    """Keys are sorted by length and then by bytes, as on KernelIndex. That is the order of PostgreSQL's jsonb."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
        members = [f"{inner}{_laid_out(key, inner)}: {_laid_out(value[key], inner)}" for key in keys]
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
