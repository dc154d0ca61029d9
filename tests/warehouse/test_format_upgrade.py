"""An archive of format 1 or 2 becomes one of format 3 and loses nothing, wherever that is stopped."""

import os
import shutil
import signal
import tarfile
from pathlib import Path
from unittest import mock

import pytest

from pipeline.jobs.schedule import Schedule
from schemas.errors import PipelineError
from schemas.logs import FeedBatch, JobRecord
from tests.support.git import git
from tests.support.operations import back_up, flip, signalled
from tests.support.sharing import files_of
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.upgrade import claim_archive

CURSOR = "0123456789abcdef" * 2


@pytest.fixture(params=[1, 2])
def old(request, tmp_path, monkeypatch):
    """The data directory of `cli`, without its releases. Its logs will take several files."""
    monkeypatch.setattr("warehouse.archive.segments.SEGMENT_BYTES", 3000)
    with tarfile.open(Path(__file__).with_name("formats") / f"format-{request.param}.tar.xz") as frozen:
        frozen.extractall(tmp_path, (member for member in frozen if ".duckdb" not in member.name), filter="data")
    (tmp_path / "data/webhooks").mkdir()
    (tmp_path / "data/webhooks" / CURSOR).write_text("17\n")
    (tmp_path / "data/webhooks" / f"{CURSOR}.lock").touch()
    return DataDir(tmp_path / "data")


def contents(data_dir):
    """All that the archive holds, with every offset."""
    archive = Archive(data_dir)
    log_records = list(archive.log.read())
    archive.learn(stored for _, log_record in log_records for stored in log_record.stored)
    return {
        "reads": log_records,
        "documents": [archive.open(read.document).read() for _, log_record in log_records for read in log_record.reads],
        "jobs": list(LineLog(data_dir.journal, JobRecord).read()),
        "feed": list(LineLog(data_dir.feed_log, FeedBatch).read()),
        "schedule": Schedule.read(data_dir),
        "cursor": data_dir.find(data_dir.webhooks / CURSOR).read_text(),
    }


def test_it_is_whole_at_every_step_and_any_step_can_be_the_last(old, tmp_path):
    before, stops = contents(old), []
    assert before["schedule"].kernels

    def after_a_copy(operation):
        def run(*arguments, **options):
            stops.append(DataDir(shutil.copytree(old.root, tmp_path / f"stop-{len(stops)}")))
            return operation(*arguments, **options)

        return run

    with mock.patch("os.fsync"):
        with mock.patch("os.replace", after_a_copy(os.replace)), mock.patch("os.unlink", after_a_copy(os.unlink)):
            claim_archive(old)
        upgraded = files_of(old.root)
        for stopped in stops:
            assert contents(stopped) == before
            claim_archive(stopped)
            assert files_of(stopped.root) == upgraded
    assert len(stops) > 20 and len(list(old.read_log.glob("*/*"))) > 2
    assert contents(old) == before
    names = {path.name for path in old.archive.iterdir()} - {"feed"}  # Format 1 has none.
    assert names == {".gitattributes", ".gitignore", "FORMAT", "jobs", "packs", "reads", "schedule.json", "webhooks"}
    assert not (old.root / "webhooks").exists() and not list(old.packs.glob("*.zst"))


@pytest.mark.slow
def test_a_job_that_is_killed_in_the_upgrade(old, cli):
    before = contents(old)
    killed = signalled(cli, signal.SIGKILL, ("os.remove", r"reads\.jsonl", 1), command="rebuild")
    assert killed.returncode == -signal.SIGKILL and contents(old) == before
    cli("rebuild")
    cli("verify")
    assert contents(old)["reads"] == before["reads"]


def test_damage_is_carried_over_for_repair_to_see(old):
    flip(old.journal, 50)
    lines = list(LineLog(old.journal, JobRecord).salvage())
    claim_archive(old)
    assert list(LineLog(old.journal, JobRecord).salvage()) == lines and isinstance(lines[0][1], bytes)


def test_an_old_log_with_lines_of_its_own_is_not_deleted(old):
    single, text = old.read_log, old.read_log.read_bytes()
    claim_archive(old)
    single.write_bytes(text + text)
    with pytest.raises(PipelineError, match=r"reads\.jsonl has lines that are not in"):
        claim_archive(old)
    assert single.read_bytes() == text + text


def test_git_keeps_every_byte_whatever_its_settings(old, tmp_path):
    claim_archive(old)
    (old.archive / "schedule.json.new").touch()
    (tmp_path / "ignored").write_text("*.zst\n*.jsonl\n")
    settings = ["-c", "core.autocrlf=true", "-c", f"core.excludesFile={tmp_path / 'ignored'}"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Keep"], ["clone", ".", tmp_path / "clone"]):
        git(old.root, *settings, *step)
    (old.archive / "schedule.json.new").unlink()
    assert files_of(tmp_path / "clone/archive") == files_of(old.archive)


@pytest.mark.slow
def test_one_backup_goes_on_through_the_upgrade(old, cli):
    backup = cli.sibling("backup")
    assert back_up(cli, backup).returncode == 0
    assert files_of(backup.data_dir / "archive") == files_of(old.archive)
    cli("note", 901, "after the upgrade", "--kind", "issue")
    assert back_up(cli, backup).returncode == 0  # It now holds the files of both formats.
    assert contents(DataDir(backup.data_dir)) == contents(old)
    claim_archive(DataDir(backup.data_dir))
    assert contents(DataDir(backup.data_dir)) == contents(old)
