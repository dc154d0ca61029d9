"""Root must leave no file in another user's data directory, and `doctor` finds those that were left."""

import os
import pwd
import shutil
import subprocess
import sys

import pytest

from pipeline.doctor.directory import check_data_directory
from tests.support.operations import fill
from tests.support.sharing import files_of
from tests.support.webhook import listening
from warehouse.archive.layout import DataDir

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to another user")
NAMELESS_USER = 54321


@needs_root
@pytest.mark.parametrize("command", ["ingest", "backfill", "rebuild", "repair", "notify", "notify --max-age 1s"])
def test_root_writes_nothing_beside_another_users_archive(cli, stand_in, command):
    fill(cli, stand_in)
    os.chown(cli.data_dir / "archive", pwd.getpwnam("nobody").pw_uid, -1)
    before = files_of(cli.data_dir)
    with listening(cli) as webhook:
        assert "`sudo -u nobody`" in cli(*command.split(), expect=2).err
        cli("notify", "--dry-run")
    cli("status")
    assert (files_of(cli.data_dir), stand_in.requests, webhook.accepted) == (before, [], [])


@needs_root
def test_root_starts_no_archive_in_another_users_directory_and_doctor_says_so(cli, stand_in):
    cli.data_dir.mkdir()
    os.chown(cli.data_dir, NAMELESS_USER, -1)
    advice = f"sudo -u '#{NAMELESS_USER}'"
    assert advice in cli("ingest", expect=2).err
    verdict = check_data_directory(DataDir(cli.data_dir))
    assert verdict.result == "fault" and advice in verdict.detail
    assert list(cli.data_dir.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "is_found"),
    [("job.lock", True), ("archive/jobs/0000", True), ("archive/schedule.json", True), ("other.txt", False)],
)
def test_doctor_finds_what_the_user_cannot_write(cli, stand_in, name, is_found):
    fill(cli, stand_in)
    path = cli.data_dir / name
    path.touch()
    check = "import sys, pathlib; from pipeline.doctor.directory import *; "
    check += "print(*check_data_directory(DataDir(pathlib.Path(sys.argv[1]))))"
    command = [sys.executable, "-c", check, cli.data_dir]
    if os.geteuid() == 0:  # Root ignores permissions unless it gives up that right.
        command[:0] = [shutil.which("setpriv") or pytest.skip("root needs setpriv"), "--bounding-set=-dac_override"]
    path.chmod(0o555)
    verdict = subprocess.check_output(command, env=cli.environment(), text=True)
    path.chmod(0o755)
    assert verdict.startswith(f"fault This user cannot write to {name},") == is_found
