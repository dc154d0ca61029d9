"""Write an export's datapackage.json (Data Package standard): the data's version, whom to credit, and the files."""

import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from schemas.records import Json
from sources.known import LEADERBOARD, source_named
from warehouse.checksums import file_sha256

_MEDIA_TYPES = {
    "": "text/plain",
    ".csv": "text/csv",
    ".duckdb": "application/vnd.duckdb.file",
    ".json": "application/schema+json",
    ".jsonl": "application/jsonl",
    ".parquet": "application/vnd.apache.parquet",
    ".txt": "text/plain",
}
# Maps DuckDB's types to Table Schema types. Any other type is a string.
_TYPES = {
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint", "hugeint"], "integer"),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"], "integer"),
    **dict.fromkeys(["float", "double", "decimal", "interval"], "number"),
    **dict.fromkeys(["list", "array"], "array"),
    **dict.fromkeys(["struct", "map"], "object"),
    **{"boolean": "boolean", "date": "date", "timestamp": "datetime"},
}
_MANIFEST_FIELDS = [
    {"name": "digest", "type": "string", "description": "The digest of the manifest."},
    {"name": "manifest", "type": "object", "description": "The manifest, whose JSON Schema is under schemas/."},
]


class About(NamedTuple):
    snapshot: str
    last_read_at: datetime | None
    version: str

    @classmethod
    def of(cls, connection: DuckDBPyConnection) -> "About":
        return cls(*connection.execute("select snapshot, last_read_at, version from about").fetchall()[0])


def write_data_package(connection: DuckDBPyConnection, folder: Path, credit: str, description: str) -> None:
    """Describe every file that is in the folder. Call this after the other files are written."""
    about, views = About.of(connection), _views(connection)
    used = {name for (name,) in connection.execute("select distinct source from facts.reads").fetchall()}
    sources = [LEADERBOARD, *map(source_named, sorted(used - {LEADERBOARD.name}))]
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    package = {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": f"{LEADERBOARD.name}-{about.snapshot}",
        "title": f"The {LEADERBOARD.title} leaderboard, snapshot {about.snapshot}",
        "description": description,
        "snapshot": about.snapshot,
        "last_read_at": about.last_read_at and f"{about.last_read_at.isoformat()}Z",
        "pipeline_version": about.version,
        "credit": credit,
        "sources": [{"title": source.title, "path": source.home_url} for source in sources],
        "resources": [_resource(path, folder, views) for path in files],
    }
    (folder / "datapackage.json").write_text(json.dumps(package, indent=1) + "\n", encoding="ascii")


def _resource(path: Path, folder: Path, views: dict[str, Json]) -> Json:
    is_view = path.suffix in (".csv", ".parquet")
    resource: Json = {
        "name": path.stem if is_view else path.name.lower(),
        "path": path.relative_to(folder).as_posix(),
        "format": path.suffix[1:] or "txt",
        "mediatype": _MEDIA_TYPES[path.suffix],
        "bytes": path.stat().st_size,
        "hash": f"sha256:{file_sha256(path)}",
    }
    if is_view:
        resource |= {"type": "table", **views[path.stem]}
    if path.suffix == ".csv":  # State the dialect, or a reader may guess it wrongly.
        resource |= {"encoding": "utf-8", "dialect": {"delimiter": ",", "skipInitialSpace": False}}
    elif path.suffix == ".jsonl":
        resource |= {"type": "table", "schema": {"fields": _MANIFEST_FIELDS}}
    elif path.suffix == ".duckdb":  # The standard has no resource type for a file of many tables.
        resource["views"] = [{"name": name, **view} for name, view in views.items()]
    return resource


def _views(connection: DuckDBPyConnection) -> dict[str, Json]:
    """By name, the description and the Table Schema of each view."""
    columns = connection.execute(
        """select view_name, views.comment, column_name, data_type, columns.comment
        from duckdb_views() as views
        inner join duckdb_columns() as columns on table_oid = view_oid and columns.database_oid = views.database_oid
        where views.database_name = current_database() and views.schema_name = 'main' and not views.internal
        order by view_name, column_index"""
    ).fetchall()
    views: dict[str, Json] = {}
    for view, description, column, sql_type, meaning in columns:
        kind = _TYPES.get(connection.sqltype(sql_type).id, "string")
        fields = views.setdefault(view, {"description": description, "schema": {"fields": []}})["schema"]["fields"]
        fields.append({"name": column, "type": kind, "description": meaning})
    return views
