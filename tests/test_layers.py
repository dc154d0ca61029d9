"""The import rules between the four packages, read from their source."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HTTP = {"httpx", "httpcore", "http", "requests", "socket", "urllib.request"}
SQL = {"duckdb", "sqlite3"}
INPUT_OUTPUT = {"os", "pathlib", "shutil", "subprocess", "tempfile", "structlog"}
NEVER_AT_RUNTIME = {"pandas", "numpy", "pyarrow", "dlt", "tests"}
FORBIDDEN = {
    "schemas": {"sources", "warehouse", "pipeline"} | HTTP | SQL | INPUT_OUTPUT,
    "sources": {"warehouse", "pipeline"} | SQL,
    "warehouse": {"sources", "pipeline"} | HTTP,
    "pipeline": set(),
}


def imported(source):
    """Every module that the source may import, lazily or not, and its top-level package."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {node.module} | {f"{node.module}.{alias.name}" for alias in node.names}
    return names | {name.partition(".")[0] for name in names}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_package_imports_only_what_its_layer_allows(package):
    paths = sorted((ROOT / package).rglob("*.py"))
    assert paths
    forbidden = FORBIDDEN[package] | NEVER_AT_RUNTIME
    found = [f"{path.relative_to(ROOT)}: {name}" for path in paths for name in imported(path.read_bytes()) & forbidden]
    assert found == []


@pytest.mark.parametrize(
    ("package", "forbidden"), [("queries", ("pipeline.render", "rich", "typer")), ("render", ("duckdb", "warehouse"))]
)
def test_queries_and_rendering_stay_apart(package, forbidden):
    names = {name for path in (ROOT / "pipeline" / package).glob("*.py") for name in imported(path.read_bytes())}
    assert names
    assert [name for name in names if name.startswith(forbidden)] == []


def test_the_parts_of_pipeline_import_one_way():
    parts = {path.stem: path for path in (ROOT / "pipeline").iterdir() if not path.name.startswith(("_", "py."))}
    uses = {}
    for part, path in parts.items():
        files = path.rglob("*.py") if path.is_dir() else [path]
        names = {name for file in files for name in imported(file.read_bytes()) if name.startswith("pipeline.")}
        uses[part] = {name.split(".")[1] for name in names} - {part}
    TopologicalSorter(uses).prepare()  # Raises on a cycle.
    assert "jobs" in uses["cli"]
    assert "jobs" not in uses["queries"] | uses["release"] | uses["render"]
