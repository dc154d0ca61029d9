"""Export the manifests (JSON descriptions of benchmark runs and their parts): a JSONL file and a schema per kind."""

import json
from pathlib import Path

from duckdb import DuckDBPyConnection
from pydantic.alias_generators import to_snake

from pipeline.export.tables import copy_to
from schemas.manifests import MANIFEST_MODELS

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
# JSON allows these three Unicode line breaks in a string, but some readers split lines at them, so they are escaped.
_BODY = r"replace(replace(replace(body::varchar, chr(133), '\u0085'), chr(8232), '\u2028'), chr(8233), '\u2029')"
# DuckDB's JSON writer would reformat the numbers. These CSV options write each line unchanged.
_AS_LINES = r"format csv, header false, quote '', escape '', delimiter E'\t'"


def write_manifests(connection: DuckDBPyConnection, folder: Path) -> None:
    (folder / "schemas").mkdir()
    for kind, model in MANIFEST_MODELS.items():
        name = to_snake(kind).replace("_", "-")
        lines = f"""select '{{"digest":"' || digest || '","manifest":' || {_BODY} || '}}'
            from manifests where kind = '{kind}' order by digest"""
        copy_to(connection, lines, folder / f"{name}.jsonl", _AS_LINES)
        schema = {"$schema": _DIALECT} | model.model_json_schema()
        (folder / "schemas" / f"{name}.schema.json").write_text(json.dumps(schema, indent=2) + "\n", encoding="ascii")
