"""A snapshot names a dataset, and the archive gives that dataset again."""

import hashlib
import shutil
from datetime import datetime

import duckdb
import frictionless
import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from schemas.logs import LogRecord, Note, Read
from schemas.version import __version__
from tests.pipeline.export.data_packages import assert_has_data_package
from tests.support.cli import Cli
from tests.support.operations import first_file, flip
from tests.support.prebuilt import prebuilt
from tests.support.sharing import files_of
from warehouse.archive.line_log import LineLog
from warehouse.archive.snapshots import Snapshot, snapshot_through

LEADER = "select username from leaderboard where rank = 1 and stack_version = 'v1.1' order by definition limit 1"


def snapshot_of(cli):
    return cli.value("select snapshot from about")


@prebuilt
def cited(folder):
    """A collector, and the snapshot that it had exported before a late result, a merge and a rebuild."""
    upstream = generate(seed=1, kernels=2, users=4, submissions=20)
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        upstream.usernames[30] = ' =a "hostile",\nname'
        upstream.submit(1, 30, datetime(2026, 11, 21), sol_score=0.98)
        cli("ingest")
        snapshot = snapshot_of(cli)
        cli("export", "--format", "csv", "--out", folder / "csv")
        upstream.submit(1, 31, datetime(2026, 8, 1), sol_score=0.99)
        other = cli.sibling("other")
        other("ingest")
        cli("merge", other.data_dir)
        cli("ingest", "--full")
    merged = snapshot_of(cli)
    cli("rebuild")
    return cli, snapshot, merged, folder / "csv"


def test_the_name_of_a_snapshot_never_changes(tmp_path):
    log, at = LineLog(tmp_path / "reads", LogRecord), datetime(2026, 1, 2, 3, 4, 5)
    read = Read(document="ab", adapter="any", location="any", read_at=at)
    log.append(LogRecord(job_id="a", logged_at=at, reads=[read]))
    last = log.append(LogRecord(job_id="b", logged_at=at, note=Note(submission_id=7, kind="issue", text="é")))
    first = hashlib.sha256(b'["0000000000000000","a","2026-01-02T03:04:05",[["ab","2026-01-02T03:04:05"]],null]')
    text = f'["{first.hexdigest()[:16]}","b","2026-01-02T03:04:05",[],[7,"issue","é"]]'
    expected = Snapshot(hashlib.sha256(text.encode()).hexdigest()[:16], log.size())
    assert snapshot_through(log, last, Snapshot()) == expected
    assert snapshot_through(log, last, snapshot_through(log, 0, Snapshot())) == expected


@pytest.mark.slow
def test_news_gives_a_new_snapshot_and_a_rebuild_does_not(cited):
    cli, snapshot, merged, _ = cited
    listed = [name for (name,) in cli.query("select snapshot from ingest_runs where is_published order by started_at")]
    assert (listed[1], listed[-2:], len(set(listed[:3]))) == (snapshot, [merged, merged], 3)
    [(name, last_read_at, version)] = cli.query("from about")
    assert (name, version) == (merged, __version__)
    assert last_read_at >= cli.value("select max(read_at) from provenance")


@pytest.mark.slow
def test_the_archive_alone_gives_the_same_bytes_again(cited, tmp_path):
    cli, snapshot, _, original = cited
    alone = Cli(tmp_path / "data")
    shutil.copytree(cli.data_dir / "archive", alone.data_dir / "archive")
    alone("export", "--snapshot", snapshot, "--format", "csv", "--out", tmp_path / "again")
    assert files_of(tmp_path / "again") == files_of(original)
    assert snapshot in (original / "README.txt").read_text()


@pytest.mark.slow
def test_a_duckdb_export_has_the_leader_of_its_snapshot_and_a_data_package(cited, tmp_path):
    cli, snapshot, *_ = cited
    cli("export", "--snapshot", snapshot, "--format", "duckdb", "--out", tmp_path)
    assert_has_data_package(tmp_path, snapshot)
    with duckdb.connect(tmp_path / "warehouse.duckdb", read_only=True) as then:
        assert ("hostile" in then.sql(LEADER).fetchall()[0][0], cli.value(LEADER)) == (True, "synthetic-31")


def test_the_report_names_its_snapshot(cited, tmp_path):
    cli, _, merged, _ = cited
    cli("report", "--out", tmp_path, "--include-private")
    assert merged in (tmp_path / "index.html").read_text()


def test_frictionless_validates_the_csv_export(cited):
    report = frictionless.validate(cited[-1] / "datapackage.json")
    assert report.valid, report.flatten(["taskNumber", "type", "note"])
    assert sum(task.stats.get("rows", 0) for task in report.tasks) > 100


@pytest.mark.parametrize(("name", "code", "said"), [("0123456789abcdef", 1, "has no snapshot"), ("", 2, "16 hex")])
def test_an_unknown_snapshot(cited, tmp_path, name, code, said):
    assert said in cited[0]("export", "--snapshot", name, "--out", tmp_path / "out", expect=code).err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_repair_that_lost_part_of_it_is_named_and_a_later_loss_is_not(cited, tmp_path):
    cli, snapshot, merged, _ = cited
    damaged = Cli(shutil.copytree(cli.data_dir, tmp_path / "data", symlinks=True))
    log = first_file(damaged, "reads")
    flip(log, log.read_bytes().index(b'"is_merged"'))
    damaged("repair")
    assert "has lost part of it" in damaged("export", "--snapshot", merged, "--out", tmp_path / "out", expect=1).err
    damaged("export", "--snapshot", snapshot, "--format", "manifests", "--out", tmp_path / "out")
    assert_has_data_package(tmp_path / "out", snapshot)


@pytest.mark.slow
def test_a_row_that_has_since_become_private_stays_out(cli, stand_in, upstream, tmp_path):
    upstream.tokens["synthetic-token"], upstream.usernames[31] = 31, "since-private"
    cli.env["SOL_EXECBENCH_TOKEN"] = "synthetic-token"
    row = upstream.submit(1, 31, sol_score=0.987654)
    cli("ingest")
    snapshot = snapshot_of(cli)
    row["submission_mode"] = "private"
    cli("ingest", "--full")

    said = cli("export", "--snapshot", snapshot, "--format", "csv", "--out", tmp_path / "public").err
    public = b"".join(files_of(tmp_path / "public").values()).decode()
    assert "since-private" not in public and str(row["sol_score"]) not in public
    assert "since been made private" in said and "since been made private" in public
    cli("export", "--snapshot", snapshot, "--format", "csv", "--out", tmp_path / "all", "--include-private")
    assert "since-private" in (tmp_path / "all/leaderboard.csv").read_text()
