"""A backup only gains."""

import os
import shutil

import pytest

from pipeline.checks.backup import check_backup
from tests.support.cli import Cli
from tests.support.operations import back_up, copy_of, fill, first_file, flip, lay_archive, packs_of
from tests.support.sharing import files_of
from warehouse.archive.layout import DataDir


@pytest.fixture
def backup(cli, stand_in):
    """What the script leaves of a first ingest."""
    fill(cli, stand_in)
    backup = cli.sibling("it's a backup")
    lay_archive(cli.data_dir, backup)
    return backup


def backup_faults(cli, backup):
    """The logs of the backup that have lines which the archive lacks."""
    return [log.split("/")[-1] for log, _ in check_backup(DataDir(cli.data_dir), DataDir(backup.data_dir))]


@pytest.mark.slow
def test_it_follows_the_archive_and_refuses_a_fresh_start(cli, backup, upstream):
    upstream.submit(1, 31)
    cli("ingest")
    assert back_up(cli, backup).returncode == 0
    before = files_of(backup.data_dir)
    assert before == {f"archive/{name}": content for name, content in files_of(cli.data_dir / "archive").items()}

    shutil.rmtree(cli.data_dir)
    cli("ingest")
    refused = back_up(cli, backup)
    assert (refused.returncode, files_of(backup.data_dir)) == (1, before)
    assert "does not continue" in refused.stderr


@pytest.mark.slow
def test_it_is_sound_after_each_copy_beside_a_running_job(cli, backup, upstream, tmp_path, monkeypatch):
    """After its first `rsync` a job publishes, and after each one the backup is saved as a stop would leave it."""
    upstream.submit(1, 31)
    cli("ingest")
    upstream.submit(2, 31)
    (stops := tmp_path / "stops").mkdir()
    (rsync := tmp_path / "rsync").write_text(
        f"""#!/bin/sh -e
        {shutil.which("rsync")} "$@"
        [ -n "$(ls {stops})" ] || pipeline ingest
        cp -a "{backup.data_dir}" "$(mktemp -d -p {stops})/data"
        """
    )
    rsync.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert back_up(cli, backup).returncode == 0
    states = {repr(sorted(files_of(stop / "archive").items())): stop for stop in stops.glob("*/data")}
    assert len(states) > 3
    for stop in states.values():
        Cli(stop)("verify")


def test_an_older_archive_does_not_continue_it_and_nor_does_one_that_went_on_from_there(cli, backup):
    older = copy_of(cli, "older")
    cli("ingest")
    lay_archive(cli.data_dir, backup)
    assert (backup_faults(cli, backup), backup_faults(older, backup)) == ([], ["reads", "jobs"])
    older("ingest")
    assert backup_faults(older, backup) == ["reads", "jobs"]


def test_the_repair_of_another_archive_excuses_nothing(cli, backup):
    shutil.rmtree(cli.data_dir)
    cli("ingest")
    flip(first_file(cli, "jobs"), 60)
    cli("repair")
    assert backup_faults(cli, backup) == ["reads", "jobs", "feed"]


@pytest.mark.slow
def test_after_a_repair_it_goes_on_and_keeps_what_it_replaces(cli, backup):
    before, [pack] = files_of(backup.data_dir / "archive"), packs_of(cli)
    flip(pack, 60)
    first_file(cli, "jobs").write_bytes(b"")
    assert (back_up(cli, backup).returncode, files_of(backup.data_dir / "archive")) == (1, before)

    cli("repair")
    assert back_up(cli, backup).returncode == 0
    after, [replaced] = files_of(backup.data_dir / "archive"), (backup.data_dir / "replaced").iterdir()
    assert after == files_of(cli.data_dir / "archive")
    changed = {name: content for name, content in before.items() if after[name] != content}
    assert {name.split("/")[0] for name in changed} >= {"packs", "reads", "jobs"}
    assert changed.items() <= files_of(replaced).items()

    cli("ingest")
    assert back_up(cli, backup).returncode == 0
    assert list((backup.data_dir / "replaced").iterdir()) == [replaced]
    backup("verify")
