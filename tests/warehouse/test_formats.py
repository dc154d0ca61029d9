"""A data directory written in any earlier format opens whole, and goes on working."""

import json
import tarfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

import pipeline
from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from pipeline.release.catch_up import warehouse_at
from pipeline.release.connection import open_warehouse
from schemas.logs import JobRecord
from tests.support.git import git
from tests.support.operations import flip, read_only, status_of
from tests.support.saved import save
from tests.support.sharing import files_of
from tests.warehouse.formats.freeze import rows_of
from warehouse.archive.format import FORMAT_VERSION
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.snapshots import find_snapshot

pytestmark = pytest.mark.slow

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def frozen(request, tmp_path):
    """Unpacks a format as the data directory of `cli`; gives the rows that its views had."""
    with tarfile.open(FORMATS / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    views = json.loads((tmp_path / "rows.json").read_bytes())
    if request.param == 1:
        # Its estimates could lie outside the possible interval. They have been corrected, by less than this.
        for row in (row for rows in views.values() for row in rows if row.get("score_method") == "estimate"):
            row["recomputed_sol_score"] = pytest.approx(row["recomputed_sol_score"], abs=0.005)
    return views


@pytest.fixture
def one_temporary_build(monkeypatch):
    """Each reading command would make the same temporary build. The first makes it, and the others get a copy."""
    builds = {}

    def build_or_copy(data_dir, point, at_hand, folder):
        key = (data_dir.root, point, at_hand and at_hand.path)
        if key not in builds:
            builds[key] = warehouse_at(data_dir, point, at_hand, folder).read_bytes()
        (copy := folder / "warehouse.duckdb").write_bytes(builds[key])
        return copy

    monkeypatch.setattr("pipeline.release.connection.warehouse_at", build_or_copy)


def assert_whole(cli, frozen):
    for view, rows in frozen.items():
        # The last bit of a logarithm may differ between machines.
        expected = [{name: pytest.approx(x) if type(x) is float else x for name, x in row.items()} for row in rows]
        assert rows_of(cli, view, ", ".join(rows[0])) == expected, view


def test_it_opens_verifies_and_rebuilds(cli, frozen, one_temporary_build):
    before = files_of(cli.data_dir)
    with open_warehouse(DataDir(cli.data_dir)) as connection:
        assert {view: connection.table(view).shape[0] for view in frozen} == {v: len(r) for v, r in frozen.items()}
    cli("verify")
    assert files_of(cli.data_dir) == before
    assert "0 new, 0 changed, 0 quarantined" in cli("rebuild").out
    assert_whole(cli, frozen)


def test_reading_commands_answer_before_the_first_job_and_write_nothing(cli, frozen, tmp_path, one_temporary_build):
    commands = [["board", "1"], ["standings"], ["show", "901"], ["compare", "901"], ["headroom", "1"], ["changes"]]
    commands += [["sql", "from submission_history order by all"]]
    before = files_of(cli.data_dir)
    answers = [cli(*command, "--format", "json") for command in commands]
    assert all(answer.rows and "until the next job" in answer.err for answer in answers)
    assert status_of(cli)["submissions"] == len(frozen["submissions"])
    cli("report", "--out", tmp_path / "report")
    cli("export", "--out", tmp_path / "export")
    assert files_of(cli.data_dir) == before

    cli("rebuild")
    again = [cli(*command, "--format", "json") for command in commands]
    assert [answer.rows for answer in again] == [answer.rows for answer in answers]
    # The only warning left is that of the definition which is known from KernelIndex alone, and so has no board.
    assert all("incomplete" in line for answer in again for line in answer.err.splitlines())


def test_a_read_only_directory_answers_before_the_first_job(cli, frozen):
    with read_only(cli) as run:
        answer, ingest = run("sql", "select count(*) as n from submissions", "--format", "json"), run("ingest")
    assert (answer.returncode, ingest.returncode) == (0, 1)
    assert json.loads(answer.stdout) == [{"n": len(frozen["submissions"])}]
    assert "Permission denied" in json.loads(ingest.stderr)["event"]


def test_reading_the_same_replies_again_adds_nothing(cli, frozen, stand_in):
    archive, documents = Archive(DataDir(cli.data_dir)), {}
    for _, log_record in archive.log.read():
        archive.learn(log_record.stored)
        for url, read in ((urlsplit(read.location), read) for read in log_record.reads):
            documents[url.path.removeprefix("/api"), frozenset(parse_qsl(url.query))] = read.document

    def replay(request):
        document = documents.get((request.path, frozenset(request.query.items())))
        return Reply(body=archive.open(document).read()) if document else Reply(404)

    stand_in.intercept = replay
    cli("ingest", "--full")
    assert_whole(cli, frozen)


def test_the_feed_announces_what_the_first_job_adds_and_none_of_the_past(cli, frozen, tmp_path, one_temporary_build):
    def feed():
        return cli("feed", "--format", "json").rows

    past = feed()
    with pipeline.connect(cli.data_dir) as connection:
        assert connection.table("feed").shape[0] == len(past)
    upstream = generate(kernels=2, submissions=0)
    row = upstream.submit(1, 31, speedup=500, id=903)
    cli("load", save(tmp_path / "record.json", row))
    news = feed()[len(past) :]
    assert feed()[: len(past)] == past
    assert [event["submission_id"] for event in news if event["kind"] == "record"] == [903]
    assert {event["caused_by_user_id"] for event in news} == {31}


def test_a_clone_with_autocrlf_rebuilds_with_the_same_ids(cli, frozen, tmp_path):
    """Before format 3 nothing keeps git from changing the logs' newlines."""
    archive, clone = cli.data_dir / "archive", cli.sibling("clone")
    for step in (["init"], ["add", "."], ["commit", "-m", "Back up"], ["clone", ".", clone.data_dir / "archive"]):
        git(archive, "-c", "core.autocrlf=true", *step)
    [(_, first), *_] = Archive(DataDir(clone.data_dir)).log.texts()
    is_changed = first.endswith(b"\r\n")
    assert is_changed != (archive / ".gitattributes").exists()
    checks = clone("verify", "--format", "json", expect=int(is_changed)).rows
    assert [row["check"] for row in checks if row["result"] == "fault"] == ["warehouse"] * is_changed
    clone("rebuild")
    clone("verify")
    assert_whole(clone, frozen)
    assert list(Archive(DataDir(clone.data_dir)).log.texts()) == list(Archive(DataDir(cli.data_dir)).log.texts())


@pytest.mark.parametrize("frozen", range(3, FORMAT_VERSION + 1), indirect=True)
def test_the_snapshots_that_it_published_are_still_found(cli, frozen):
    names = {job.snapshot for job in LineLog(DataDir(cli.data_dir).journal, JobRecord).undamaged()} - {None}
    assert len(names) > 4 and all(find_snapshot(Archive(DataDir(cli.data_dir)).log, name) for name in names)


def test_it_is_merged_as_it_is(cli, frozen):
    ours, before = cli.sibling("ours"), files_of(cli.data_dir)
    ours("merge", cli.data_dir / "archive", "--include-private", expect=3)  # It has a quarantined row.
    assert_whole(ours, {view: frozen[view] for view in ("leaderboard", "manifests")})
    assert files_of(cli.data_dir) == before


def test_it_is_repaired_before_the_first_job(cli, frozen):
    assert "nothing was changed" in cli("repair").out
    _, first = next(Archive(DataDir(cli.data_dir)).log.read())
    flip(Archive(DataDir(cli.data_dir)).log.file_at(0).path, 12)
    lost = [row["location"] for row in cli("repair", "--format", "json").rows if row["kind"] == "read"]
    assert lost == [read.location for read in first.reads]
    cli("verify")
