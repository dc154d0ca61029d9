"""Analysts' sessions in other processes, and data directories that were copied, pruned or locked down."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from tests.support.operations import copy_of, data_of, fill, flip, private_copy_of, read_only, release_of
from tests.support.sharing import files_of
from warehouse.releases.reader import intact_copy

SESSION = """
import duckdb, json, sys
with duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only") as connection:
    for line in sys.stdin:
        print(json.dumps(connection.execute(line).fetchall()), flush=True)
"""
COUNT = "select count(*) from submissions"


@pytest.fixture(autouse=True)
def filled(cli, stand_in):
    fill(cli, stand_in)


@pytest.fixture(params=["this DuckDB", "DuckDB 1.4"])
def python(request):
    if request.param == "this DuckDB":
        return sys.executable
    return os.environ.get("DUCKDB_14_PYTHON") or pytest.skip("DUCKDB_14_PYTHON names no Python with DuckDB 1.4")


@contextmanager
def session(python, path, mode):
    """Gives a function that runs a query, with the session's process as its attribute."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-c", SESSION, path, mode], **pipes) as process:

        def ask(query):
            print(query, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        ask.process = process
        ask("select 1")
        yield ask


def publish(cli, upstream):
    upstream.submit(1, 1)
    return cli("ingest")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["read-only", "read-write"])
def test_an_open_session_fails_nothing_and_keeps_its_release(cli, upstream, python, mode):
    held = release_of(cli)
    with session(python, cli.data_dir / "warehouse.duckdb", mode) as ask:
        [[count]] = ask(COUNT)
        assert cli("sql", COUNT + " as n", "--format", "csv").out.split()[-1] == str(count)
        cli("status", "--max-age", "1d")
        cli("verify")
        assert f"kept {held}: somebody still has it open" in publish(cli, upstream).err
        assert ask(COUNT) == [[count]]
        with session(python, cli.data_dir / "warehouse.duckdb", mode) as ask_anew:
            assert ask_anew(COUNT) == [[count + 1]]
    assert publish(cli, upstream).notices == []
    assert not held.exists()
    assert len(list(held.parent.iterdir())) == 2


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["closed", pytest.param("killed", marks=pytest.mark.slow)])
def test_a_release_that_was_written_to_is_replaced_and_kept(cli, python, ending):
    written, before = release_of(cli), data_of(cli)
    with session(python, cli.data_dir / "warehouse.duckdb", "read-write") as ask:
        ask("create table mine as select 42 as answer")
        ask("delete from core.current_ranks")
        assert cli("sql", "select * from leaderboard", "--format", "json").rows
        assert "published release" in cli("verify", expect=1).err
        if ending == "killed":
            ask.process.kill()
    assert f"kept {written}: somebody wrote to it" in cli("ingest").err
    assert not (cli.data_dir / "warehouse.duckdb.wal").exists()
    assert data_of(cli) == before
    cli("verify")

    for stray in written.parent.glob("*.stray-*.wal"):  # The manual's way to get the work back.
        stray.rename(f"{written}.wal")
    with session(python, written, "read-write") as ask:
        assert ask("from mine") == [[42]]


@pytest.mark.slow
def test_a_session_goes_on_writing_while_jobs_publish(cli, upstream, python):
    written = release_of(cli)
    with session(python, cli.data_dir / "warehouse.duckdb", "read-write") as ask:
        ask("create table mine as select 1 as n")
        publish(cli, upstream)
        ask("insert into mine values (2)")
        with session(python, cli.data_dir / "warehouse.duckdb", "read-only") as ask_anew:
            assert ask_anew("select count(*) from duckdb_tables() where table_name = 'mine'") == [[0]]
    cli("verify")
    with session(python, written, "read-only") as ask:
        assert ask("from mine order by n") == [[1], [2]]


def test_a_deleted_symlink_comes_back(cli):
    before = data_of(cli)
    (cli.data_dir / "warehouse.duckdb").unlink()
    cli("sql", COUNT)
    assert "published release" in cli("verify", expect=1).err
    cli("ingest")
    assert data_of(cli) == before


def test_a_database_in_the_symlinks_place_is_saved(cli):
    link = cli.data_dir / "warehouse.duckdb"
    link.unlink()
    with duckdb.connect(link) as connection:
        connection.execute("create table mine as select 42")
    assert "which pipeline did not write" in cli("ingest").err
    [found] = (cli.data_dir / "releases").glob("found-*")
    with duckdb.connect(found) as connection:
        assert connection.execute("from mine").fetchall() == [(42,)]
    assert cli.value(COUNT) > 0


@pytest.mark.slow
@pytest.mark.parametrize("symlinks", [True, False], ids=["symlink kept", "symlink followed"])
def test_a_copied_directory_stands_alone(cli, upstream, symlinks):
    copy, count = copy_of(cli, "it's a copy [é]", symlinks), cli.value(COUNT)
    shutil.rmtree(cli.data_dir)
    copy("verify")
    copy("ingest", "--base-url", "no-server", expect=2)
    assert copy.value(COUNT) == count  # The failed job left it in place.
    assert publish(copy, upstream).notices == []
    assert copy.value(COUNT) == count + 1
    assert (copy.data_dir / "warehouse.duckdb").is_symlink()


@pytest.fixture
def restored(cli, filled):
    """A data directory with only a copy of the archive."""
    restored = cli.sibling("restored")
    shutil.copytree(cli.data_dir / "archive", restored.data_dir / "archive")
    return restored


def test_the_archive_alone_answers_a_query(cli, restored):
    assert restored("sql", COUNT).out == cli("sql", COUNT).out


@pytest.mark.slow
@pytest.mark.parametrize("command", ["rebuild", "ingest"])
def test_the_archive_alone_is_a_backup(cli, stand_in, restored, command):
    restored(command)
    assert restored.views() == cli.views()
    assert bool(stand_in.requests) == (command == "ingest")


def test_a_damaged_private_copy_is_named_by_readers(cli):
    copy = private_copy_of(cli)
    copy.write_bytes(copy.read_bytes()[:5000])
    for arguments in (["sql", COUNT], ["board", "1"], ["status", "--max-age", "1d"]):
        [line] = cli(*arguments, expect=1).logs
        assert "pipeline rebuild" in line["event"]


def test_a_changed_byte_that_only_a_query_meets_is_named_too(cli):
    copy = private_copy_of(cli)
    [(block,)] = cli.query("select min(block_id) from pragma_storage_info('facts.manifests') where block_id >= 0")
    flip(copy, 3 * 4096 + block * cli.value("select max(block_size) from pragma_database_size()") + 100)
    [line] = cli("sql", "from manifests", expect=1).logs
    assert "pipeline rebuild" in line["event"]


@pytest.mark.parametrize("share", [0, 0.4, 0.999])
def test_a_changed_byte_anywhere_in_a_private_copy_is_noticed(cli, share):
    copy = private_copy_of(cli)
    assert intact_copy(copy)
    flip(copy, int(copy.stat().st_size * share))
    assert intact_copy(copy) is None


@pytest.mark.slow
@pytest.mark.parametrize(("command", "shares"), [("ingest", [0, 0.4]), ("rebuild", [0])], ids=["ingest", "rebuild"])
def test_a_job_replaces_a_damaged_private_copy(cli, upstream, command, shares):
    """The changed byte is in the file's header, or in its middle, where only the hash shows it."""
    before = data_of(cli)
    for share in shares:
        copy = private_copy_of(cli)
        flip(copy, int(copy.stat().st_size * share))
        result = cli(command)
        assert "is damaged, so the warehouse is built anew" in result.err, share
        assert ("No news" if command == "ingest" else "0 new, 0 changed") in result.out
    assert data_of(cli) == before
    assert "1 new" in publish(cli, upstream).out
    cli("verify")


def test_a_newer_format_is_refused_and_left_alone(cli):
    (cli.data_dir / "archive" / "FORMAT").write_text("999\n")
    before = files_of(cli.data_dir)
    for arguments in (["ingest"], ["backfill"], ["rebuild"], ["status"], ["verify"], ["sql", COUNT]):
        [line] = cli(*arguments, expect=1).logs
        assert "newer version of pipeline (format 999" in line["event"]
    assert files_of(cli.data_dir) == before


def test_a_read_only_directory_can_be_read(cli):
    with read_only(cli) as run:
        assert [run(command).returncode for command in ("status", "verify")] == [0, 0]


def test_a_release_keeps_no_room_for_the_models_of_the_last(cli, demo_warehouse):
    copy = cli.sibling("copy")
    shutil.copytree(demo_warehouse.data_dir, copy.data_dir, symlinks=True)
    copy("note", copy.value("select min(submission_id) from submissions"), "It holds", "--kind", "reproduced")
    assert release_of(copy).stat().st_size < 1.5 * release_of(demo_warehouse).stat().st_size
