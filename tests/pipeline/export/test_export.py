"""The three formats of `pipeline export`."""

import csv
import hashlib
import json
import shutil
import subprocess

import duckdb
import pytest
import rfc8785
from jsonschema import Draft202012Validator

from pipeline.export.tables import write_csv, write_parquet
from pipeline.text.escaping import defuse
from tests.pipeline.export.data_packages import assert_has_data_package
from tests.pipeline.export.public_copies import reusing_public_copies
from tests.support.documents import REAL_DATA
from tests.support.prebuilt import prebuilt
from tests.support.sharing import HOSTILE_NAMES, files_of, hostile_warehouse

FORMATS = ["parquet", "csv", "manifests"]


def export_each_format(cli, folder):
    """Each format goes into a folder of its name."""
    with reusing_public_copies():
        for format in FORMATS:
            cli("export", "--out", folder / format, "--format", format)
    return folder


@prebuilt
def hostile(folder):
    return hostile_warehouse(folder / "data")


@prebuilt
def hostile_exports(folder, hostile):
    return export_each_format(hostile, folder)


@prebuilt
def real_exports(folder, real_warehouse):
    return export_each_format(real_warehouse, folder)


@prebuilt
def demo_exported_twice(folder, demo_warehouse):
    """Each time from a public copy of its own."""
    return [export_each_format(demo_warehouse, folder / name) for name in ("first", "second")]


def view_names(cli):
    return {name for (name,) in cli.query("select view_name from duckdb_views() where not internal")}


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def manifest_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_parquet_holds_every_view_exactly(hostile, tmp_path):
    hostile("export", "--out", out := tmp_path / "it's here é", "--include-private")
    assert {path.stem for path in out.glob("*.parquet")} == view_names(hostile)
    for name in view_names(hostile):
        written = duckdb.execute("from read_parquet(?)", [str(out / f"{name}.parquet")]).fetchall()
        assert written == hostile.query(f"from {name} order by all"), name


@pytest.mark.slow
def test_csv_holds_every_view_and_defuses_only_text(hostile, hostile_exports):
    out = hostile_exports / "csv"
    assert {path.stem for path in out.glob("*.csv")} == view_names(hostile)
    for name in view_names(hostile):
        assert len(csv_rows(out / f"{name}.csv")) == hostile.value(f"select count(*) from {name}"), name
    names = [row["username"] for row in csv_rows(out / "user_names.csv")]
    assert names == [defuse(name) for name in HOSTILE_NAMES]
    assert {"'=cmd|' /C calc'!A0", "'-1", "合成用户"} < set(names)
    first = csv_rows(out / "submissions.csv")[0]
    assert (first["submitted_at"], first["disqualified_at"]) == ("2026-08-02T00:00:00.000000Z", "")
    assert float(first["recomputed_speedup"]) == hostile.value(
        "select recomputed_speedup from submissions where submission_id = 1"
    )
    assert "synthetic" in json.loads(csv_rows(out / "definitions.csv")[0]["tags"])


def test_csv_defuses_what_the_terminal_commands_defuse(tmp_path):
    starts = [chr(code) for code in range(1, 0x3100) if chr(code).isspace() or code < 128]
    texts = sorted(start + rest for start in starts for rest in ("=1", "x"))
    connection = duckdb.connect()
    connection.execute("create table source as select unnest(?) as text", [texts])
    connection.execute("create view later as select text, -1.5 as number from source")
    write_csv(connection, tmp_path)
    assert csv_rows(tmp_path / "later.csv") == [{"text": defuse(text), "number": "-1.5"} for text in texts]


def test_a_later_view_gets_portable_types(tmp_path):
    connection = duckdb.connect()
    connection.execute("create view later as select 1::hugeint a, 1::ubigint b, interval 2 minute c, '{}'::json d")
    write_parquet(connection, tmp_path)
    written = duckdb.read_parquet(str(tmp_path / "later.parquet"))
    assert list(map(str, written.types)) == ["BIGINT", "BIGINT", "DOUBLE", "VARCHAR"]
    assert written.fetchall() == [(1, 1, 120.0, "{}")]


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")
@pytest.mark.parametrize("format", FORMATS)
def test_sha256sum_checks_every_file(hostile_exports, tmp_path, format):
    def check():
        return subprocess.run(["sha256sum", "-c", "--strict", "SHA256SUMS"], cwd=out, capture_output=True, text=True)

    written, out = hostile_exports / format, tmp_path / "copy"
    shutil.copytree(written, out, ignore=shutil.ignore_patterns(".*"))  # As `cp -r tables/*` does.
    assert check().returncode == 0
    assert sorted(check().stdout.splitlines()) == sorted(
        f"{name}: OK" for name in files_of(out).keys() - {"SHA256SUMS"}
    )
    (out / "README.txt").write_text("changed")
    assert check().returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_two_exports_of_a_release_are_the_same_bytes(demo_exported_twice, format):
    first, second = (files_of(folder / format) for folder in demo_exported_twice)
    assert first and first == second


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_has_a_data_package(hostile, hostile_exports, format):
    assert_has_data_package(hostile_exports / format, hostile.value("select snapshot from about"))


def test_manifests_are_whole_and_pass_their_schemas(hostile, hostile_exports):
    out = hostile_exports / "manifests"
    written = {}
    for path in out.glob("*.jsonl"):
        schema = json.loads((out / "schemas" / f"{path.stem}.schema.json").read_text())
        Draft202012Validator.check_schema(schema)
        validator = Draft202012Validator(schema)
        for line in manifest_lines(path):
            manifest = written[line["digest"]] = line["manifest"]
            validator.validate(manifest)
            hashed = {key: manifest[key] for key in ("apiVersion", "kind", "spec")}
            assert line["digest"] == "sha256:" + hashlib.sha256(rfc8785.dumps(hashed)).hexdigest()
        assert not validator.is_valid(manifest | {"spec": {}})
    assert written == {digest: json.loads(body) for digest, body in hostile.query("select digest, body from manifests")}
    authors = {author["name"] for manifest in written.values() for author in manifest["metadata"].get("authors", [])}
    assert authors == {name[:200] for name in HOSTILE_NAMES}


@pytest.mark.slow
def test_real_manifests_pass_our_schemas_and_those_of_kernelindex(real_exports):
    out = real_exports / "manifests"
    for path in out.glob("*.jsonl"):
        theirs = REAL_DATA / "kernelindex" / "schemas" / f"{path.stem}.v1alpha1.schema.json"
        for schema in (out / "schemas" / f"{path.stem}.schema.json", theirs):
            validator = Draft202012Validator(json.loads(schema.read_text()))
            for line in manifest_lines(path):
                validator.validate(line["manifest"])
    runs = {line["digest"] for line in manifest_lines(out / "benchmark-run.jsonl")}
    assert runs == {row["run_digest"] for row in csv_rows(REAL_DATA / "expected-digests.csv")}


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_the_real_snapshot_as_tables(real_exports, format):
    out = real_exports / format
    assert duckdb.sql(f"select count(*) from '{out}/submissions.{format}'").fetchall() == [(710,)]
    assert "NVIDIA SOL-ExecBench and its entrants" in (out / "README.txt").read_text()
