import shutil
import signal
from datetime import datetime
from unittest import mock

import pytest
import zstandard

from schemas.clock import utc_now
from tests.support.fetching import assert_replays, fetch
from tests.support.operations import (
    assert_mirrors,
    copy_of,
    fill,
    first_file,
    flip,
    packs_of,
    public_ids,
    release_of,
    stored_ids,
)
from tests.support.saved import page, save
from warehouse.archive.packs import Archive

PRIVATE_MARK = "synthetic-private-worker"


def history_of(cli):
    return cli.views(without={"note_id"})


def files_of(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def archived_text(cli):
    packs = b"".join(path.read_bytes() for path in packs_of(cli))
    text = zstandard.ZstdDecompressor().stream_reader(packs, read_across_frames=True).read()
    return (text + first_file(cli, "reads").read_bytes()).decode()


def flood(upstream, count):
    return [upstream.submit(1, 1 + index % 5, utc_now(), speedup=1 + index / 200) for index in range(count)]


@pytest.mark.slow
def test_two_collectors_with_gaps_merge_to_their_union_in_either_order(cli, stand_in, upstream):
    upstream.window, other = 50, cli.sibling("other")
    fetch(cli, "ingest")
    cheat = upstream.submit(1, 7, utc_now(), speedup=3)
    flood(upstream, 40)
    other("ingest")
    fetch(other, "note", cheat["id"], "--kind", "issue", "too fast")
    upstream.disqualify(cheat)
    flood(upstream, 5)
    fetch(cli, "ingest", "--full")
    missed = flood(upstream, 45)
    other("ingest", "--full")
    flood(upstream, 45)
    cli("ingest")
    assert missed[0]["id"] not in stored_ids(cli)
    assert cli.value("select max(complete_since) from coverage") > datetime(2026, 12, 1)

    ours, theirs, untouched = copy_of(cli, "ours"), copy_of(other, "theirs"), files_of(other.data_dir)
    ours("merge", other.data_dir)
    theirs("merge", cli.data_dir / "archive")

    assert files_of(other.data_dir) == untouched
    assert stored_ids(ours) == public_ids(upstream)
    assert_mirrors(ours, upstream)
    merged = history_of(ours)
    assert merged == history_of(theirs)
    assert ours.query("select submission_id, text, noted_at from notes") == other.query(
        "select submission_id, text, noted_at from notes"
    )
    versions = "select is_disqualified, valid_from from submission_history where submission_id = ? order by version"
    assert ours.query(versions, cheat["id"]) == [
        other.query(versions, cheat["id"])[0],
        *cli.query(versions, cheat["id"]),
    ]
    assert ours.value("select bool_and(is_complete) from leaderboard_as_of(?)", missed[5]["submitted_at"])

    release = release_of(ours)
    for again in (other, theirs):
        assert "0 merged" in ours("merge", again.data_dir).out
    assert release_of(ours) == release
    ours("verify")
    assert_replays(ours)

    upstream.submit(2, 3, utc_now())
    ours("ingest")
    assert_mirrors(ours, upstream)


def test_private_rows_and_their_notes_stay_out_of_the_archive_unless_asked_for(cli, stand_in, upstream, tmp_path):
    other = cli.sibling("other")
    other.env["SOL_EXECBENCH_TOKEN"], upstream.tokens["synthetic-token"] = "synthetic-token", 2
    secret = upstream.submit(1, 2, submission_mode="private", worker_id=PRIVATE_MARK)
    saved = secret | {"id": 9000}
    fetch(other, "ingest")
    other("load", save(tmp_path / "one.json", saved), save(tmp_path / "page.json", page([saved, upstream.rows[2][0]])))
    other("note", secret["id"], "--kind", "issue", PRIVATE_MARK)

    assert "--include-private" in cli("merge", other.data_dir).out
    assert stored_ids(cli) == public_ids(upstream)
    assert PRIVATE_MARK in archived_text(other) and PRIVATE_MARK not in archived_text(cli)
    assert "0 merged" in cli("merge", other.data_dir).out
    assert "0 merged" in other("merge", cli.data_dir).out

    cli("merge", other.data_dir, "--include-private")
    assert stored_ids(cli) == stored_ids(other)
    assert cli.query("select text from notes") == [(PRIVATE_MARK,)]
    assert cli.value("select max(version) from submission_history") == 1


@pytest.mark.slow
def test_a_killed_merge_is_finished_by_the_next(cli, stand_in):
    other, whole, commit = cli.sibling("other"), cli.sibling("whole"), Archive.commit
    fill(other, stand_in)
    whole("merge", other.data_dir)

    def commit_three(archive, entry):
        if sum(1 for _ in archive.log.read()) == 3:
            signal.raise_signal(signal.SIGTERM)
        return commit(archive, entry)

    with mock.patch.object(Archive, "commit", commit_three):
        assert cli("merge", other.data_dir, expect=None).code != 0
    assert "3 held already" in cli("merge", other.data_dir).out
    assert history_of(cli) == history_of(whole)


def test_a_damaged_document_of_theirs_is_named_and_left_out(cli, stand_in):
    other = cli.sibling("other")
    fill(other, stand_in)
    [pack] = packs_of(other)
    flip(pack, pack.stat().st_size // 2)
    assert "is damaged" in cli("merge", other.data_dir, expect=3).err
    cli("verify")
    assert_replays(cli)


@pytest.mark.slow
def test_a_repaired_archive_merges_to_what_it_still_holds(cli, stand_in):
    other = cli.sibling("other")
    fill(other, stand_in)
    flip(packs_of(other)[0], 30)
    assert other("repair", "--format", "json").rows
    cli("merge", other.data_dir)
    cli("verify")
    # The other's boards are in doubt until it has read them again. Its loss is not ours.
    views = ("submissions", "submission_history", "case_history", "user_names", "provenance")
    assert cli.views(*views) == other.views(*views)
    ranks = "select * exclude (is_complete) from leaderboard order by all"
    assert cli.query(ranks) == other.query(ranks) != []
    assert "0 merged" in cli("merge", other.data_dir).out


@pytest.mark.parametrize(
    ("file", "text", "code", "message"),
    [("SYNTHETIC-DEMO-DATA", "", 2, "demo"), ("archive/FORMAT", "999", 1, "newer version")],
)
def test_refusals_write_nothing(cli, stand_in, tmp_path, file, text, code, message):
    other = cli.sibling("other")
    fill(other, stand_in)
    assert "this very" in other("merge", other.data_dir, expect=2).err
    (other.data_dir / file).write_text(text)
    for folder in (other.data_dir, other.data_dir / "archive"):
        assert message in cli("merge", folder, expect=code).err
    assert "neither a data directory" in cli("merge", tmp_path, expect=1).err
    assert not cli.data_dir.exists()


def test_load_points_to_merge(cli, stand_in, tmp_path):
    other = cli.sibling("other")
    fill(other, stand_in)
    backup = shutil.copytree(other.data_dir / "archive", tmp_path / "backup")
    for path in (other.data_dir, backup, backup / "packs", *backup.glob("packs/*/*/*"), *backup.glob("reads/*/*")):
        assert "pipeline merge" in cli("load", path, expect=1).err
    assert not (cli.data_dir / "warehouse.duckdb").exists()
