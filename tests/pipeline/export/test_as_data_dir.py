"""Commands on a DuckDB export, and what `verify` can tell of an export without its archive."""

import shutil
import subprocess

import duckdb
import pytest

import pipeline
from tests.support.cli import Cli
from tests.support.git import git
from tests.support.operations import flip, later, status_of, version
from tests.support.prebuilt import prebuilt
from tests.support.sharing import files_of
from warehouse.checksums import file_sha256


@prebuilt
def exported(folder, story):
    story.cli("export", "--format", "duckdb", "--out", folder / "export")
    return folder / "export"


@pytest.fixture
def colleague(exported, tmp_path):
    return Cli(shutil.copytree(exported, tmp_path / "export"))


def forge(cli, statement):
    """Change the file, and its checksum to match."""
    path, sums = cli.data_dir / "warehouse.duckdb", cli.data_dir / "SHA256SUMS"
    old = file_sha256(path)
    with duckdb.connect(path) as connection:
        connection.execute(statement)
    sums.write_text(sums.read_text().replace(old, file_sha256(path)))


def faults(cli):
    rows = cli("verify", "--format", "json", expect=1).rows
    return {row["check"]: row["detail"] for row in rows if row["result"] == "fault"}


@pytest.mark.slow
def test_commands_answer_as_on_the_collector_and_change_nothing(story, colleague, tmp_path):
    before = files_of(colleague.data_dir)
    for command in (["board", 1], ["standings"], ["headroom", 1], ["compare", story.ids.second], ["feed"]):
        assert colleague(*command, "--format", "json").rows == story.cli(*command, "--format", "json").rows, command
    assert colleague("show", story.ids.first, "--manifest").out == story.cli("show", story.ids.first, "--manifest").out
    assert colleague("changes", "--format", "json").rows
    with pipeline.connect(colleague.data_dir) as connection:
        assert connection.sql(query := "from leaderboard order by all").fetchall() == story.cli.query(query)
    colleague("report", "--out", tmp_path / "site")
    assert story.names[1] in (tmp_path / "site/index.html").read_text()
    checks = {row["check"] for row in colleague("verify", "--format", "json").rows}
    assert checks >= {"checksums", "ranks", "manifests", "submission digests", "scores"}
    assert files_of(colleague.data_dir) == before


def test_status_says_what_it_is_and_how_old(story, colleague):
    assert status_of(colleague)["export"] == story.cli.value("select snapshot from about")
    with later(days=3):
        assert "3 d ago" in colleague("status", "--max-age", "7d").out
        assert "this is an export" in colleague("status", "--max-age", "2d", expect=1).err


@pytest.mark.parametrize("kept", ["*", "warehouse.duckdb", "[Sd]*"], ids=["whole", "the file alone", "another format"])
def test_whatever_writes_exits_2_and_changes_nothing(story, colleague, cli, stand_in, kept):
    url = cli.env["PIPELINE_BASE_URL"]
    for path in set(colleague.data_dir.iterdir()) - set(colleague.data_dir.glob(kept)):
        path.unlink()
    before = files_of(colleague.data_dir)
    colleague.env["PIPELINE_BASE_URL"] = colleague.env["PIPELINE_WEBHOOK_URL"] = url
    jobs = [["ingest"], ["backfill"], ["load", __file__], ["merge", story.cli.data_dir], ["rebuild"], ["repair"]]
    for command in [*jobs, ["refresh"], ["notify"], ["note", story.ids.first, "mine", "--kind", "issue"]]:
        assert "is an export" in colleague(*command, expect=2).err, command
    assert files_of(colleague.data_dir) == before and not (colleague.data_dir / "archive").exists()
    assert stand_in.requests == []


def test_a_changed_byte_and_a_cut_file(colleague):
    flip(colleague.data_dir / "README.txt", 0)
    (path := colleague.data_dir / "warehouse.duckdb").write_bytes(path.read_bytes()[:5000])
    assert faults(colleague).keys() == {"checksums", "warehouse"}
    assert "cannot read" in colleague("board", 1, expect=1).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "check"),
    [
        ("update core.current_ranks set rank = 5 - rank where rank in (2, 3)", "ranks"),
        ("create or replace view standings as select * from standings_as_of('2026-08-02'), (select 1 as x)", "ranks"),
        ("update facts.manifests set canonical = replace(canonical, 'passed', 'failed')", "manifests"),
    ],
    ids=["a stored rank", "a view", "a manifest"],
)
def test_a_forgery_with_a_matching_checksum(colleague, change, check):
    forge(colleague, change)
    found = faults(colleague)
    assert check in found and "checksums" not in found


def test_another_versions_export_answers_or_names_both_versions(story, colleague):
    forge(colleague, "update facts.about set version = '0.0.7'; drop view changes")
    with version(models="other"):
        assert colleague("board", 1, "--format", "json").rows == story.cli("board", 1, "--format", "json").rows
        for command in ("changes", "verify"):
            assert f"pipeline 0.0.7, and this is {pipeline.__version__}" in colleague(command, expect=1).err


def test_an_export_survives_autocrlf_beside_other_rules(story, tmp_path):
    repository, clone = tmp_path / "repository", tmp_path / "clone"
    repository.mkdir()
    (repository / ".gitattributes").write_text("*.md text")
    (repository / "notes.md").write_text("Mine\n")
    story.cli("export", "--format", "manifests", "--out", repository)
    for step in (["init"], ["add", "."], ["commit", "-m", "Share"], ["clone", ".", clone]):
        git(repository, "-c", "core.autocrlf=true", *step)
    subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=clone, check=True, capture_output=True)
    assert (clone / "notes.md").read_bytes() == b"Mine\r\n"
    Cli(clone)("verify")
    assert "--format duckdb" in Cli(clone)("board", 1, expect=1).err
