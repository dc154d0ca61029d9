"""Tidying the releases, on plain files that need no build."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from warehouse.archive.layout import DataDir
from warehouse.releases import publishing
from warehouse.releases.reader import intact_copy

# Takes the lock that a read-write DuckDB session takes, and keeps it until its input ends.
WRITER = """
import fcntl, sys
with open(sys.argv[1], "r+b") as file:
    fcntl.lockf(file, fcntl.LOCK_EX)
    print("locked", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def data_dir(tmp_path):
    (tmp_path / "scratch").mkdir()
    return DataDir(tmp_path)


def publish(data_dir, content):
    (draft := data_dir.scratch / "draft.duckdb").write_bytes(content)
    publishing.publish(data_dir, name := publishing.prepare(data_dir, draft))
    return data_dir.releases / name


def test_a_release_that_we_may_not_write_to_is_kept_only_while_a_writer_has_it_open(data_dir, monkeypatch):
    old, real_open = publish(data_dir, b"old"), os.open
    publish(data_dir, b"new")

    def open_for_reading_only(path, flags, *arguments, **options):
        if path == old and flags & os.O_RDWR:
            raise PermissionError(path)
        return real_open(path, flags, *arguments, **options)

    with subprocess.Popen([sys.executable, "-c", WRITER, old], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"locked\n"
        # A file's mode does not stop root, so the refusals are simulated.
        monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
        monkeypatch.setattr(os, "open", open_for_reading_only)
        assert publishing.prune(data_dir, None) == [f"kept {old}: somebody still has it open"]
        assert old.exists()
    assert publishing.prune(data_dir, None) == []
    assert not old.exists()


def test_a_wal_that_vanishes_before_its_move_is_not_reported_as_moved(data_dir, monkeypatch):
    publish(data_dir, b"release")
    (data_dir.root / "warehouse.duckdb.wal").write_bytes(b"changes")
    real_replace = Path.replace

    def replace_after_the_session_closed(path, target):
        path.unlink()
        return real_replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_after_the_session_closed)
    assert publishing.set_strays_aside(data_dir) == []


def test_a_private_copy_that_a_job_has_just_deleted_is_no_error(data_dir):
    publish(data_dir, b"release")
    path = data_dir.private_copy()
    path.unlink()
    assert intact_copy(path) is None
