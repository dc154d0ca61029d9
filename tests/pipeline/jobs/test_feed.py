"""What becomes an event and what does not, and how the feed's log fares under damage and restores."""

import shutil
import signal
from copy import deepcopy
from datetime import timedelta

import pytest
import zstandard

from schemas.clock import utc_now
from schemas.logs import FeedBatch
from tests.pipeline.jobs.shortcuts import take_the_lead, verify_files
from tests.support.fetching import fetch
from tests.support.kernelindex import SyntheticRun, export_zst
from tests.support.operations import copy_of, fill, first_file, flip, signalled, version
from tests.support.saved import reply, save, save_snapshot
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog


def events(cli, *arguments):
    return cli("feed", "--format", "json", *arguments).rows


def of_kind(rows, kind, *columns):
    return [tuple(row[column] for column in columns) for row in rows if row["kind"] == kind]


@pytest.fixture
def announced(cli, stand_in):
    """Two ticks, each with a new record; gives their events."""
    fill(cli, stand_in)
    for user_id in (31, 32):
        take_the_lead(cli, stand_in, user_id)
    rows = events(cli)
    assert of_kind(rows, "record", "user_id") == [(31,), (32,)]
    return rows


@pytest.mark.slow
def test_a_late_record_and_a_lost_19th_place_are_news(cli, stand_in, upstream):
    for user_id in range(11, 31):
        upstream.submit(1, user_id, speedup=user_id / 20)
    cli("ingest")
    before = upstream.ranking(1, "B200", "v1.1")
    late = upstream.submit(1, 40, utc_now() - timedelta(hours=5), speedup=500)
    [summary] = cli("ingest", "--format", "json").rows

    rows = events(cli)
    assert summary["events"] == len(rows)
    assert of_kind(rows, "record", "user_id", "submission_id", "job_id") == [(40, late["id"], summary["job_id"])]
    [fall] = [row for row in events(cli, "--user", before[18]["username"]) if row["definition"]]
    assert (fall["previous_rank"], fall["rank"], fall["caused_by_user_id"]) == (19, 20, 40)
    assert fall in events(cli, "--user", 40)
    assert "fell from rank 19 to 20" in cli("feed", "--user", fall["user_id"]).out
    assert events(cli, "--after", rows[1]["cursor"], "--limit", 2) == rows[2:4]
    assert events(cli, "--limit", 2) == rows[-2:]
    assert events(cli, "--after", rows[-1]["cursor"]) == []


def test_each_kind_comes_once_and_nothing_private(cli, stand_in, upstream):
    upstream.tokens["synthetic-token"] = 50
    cli.env["SOL_EXECBENCH_TOKEN"] = "synthetic-token"
    upstream.rename(50, "synthetic-hidden")
    hidden = upstream.submit(1, 50, speedup=500, submission_mode="private")
    cheat, gone = upstream.submit(1, 31, speedup=500), upstream.submit(2, 32, speedup=0.3)
    cli("ingest")

    upstream.disqualify(cheat, reason="It cached its output")
    upstream.rows[2].remove(gone)
    upstream.rename(3, "synthetic-renamed")
    upstream.kernels[3]["workloads"][0]["sol_ms"] *= 0.9
    upstream.kernels[5] = deepcopy(upstream.kernels[4]) | {"id": 5, "name": "005_synthetic_newcomer"}
    upstream.submit(5, 1)
    upstream.submit(4, 2, evaluation_stack_version="v1.2")
    upstream.disqualify(hidden)
    upstream.rename(50, "synthetic-hidden-too")
    upstream.submit(2, 50, speedup=500, submission_mode="private")
    cli("ingest", "--full")

    rows = events(cli)
    assert of_kind(rows, "disqualification", "submission_id", "remark") == [(cheat["id"], "It cached its output")]
    assert of_kind(rows, "withdrawal", "submission_id") == [(gone["id"],)]
    assert of_kind(rows, "rename", "previous_username", "username") == [("synthetic-03", "synthetic-renamed")]
    assert of_kind(rows, "bound_moved", "definition_id") == [(3,)]
    assert of_kind(rows, "new_definition", "definition") == [("005_synthetic_newcomer",)]
    assert of_kind(rows, "new_stack", "stack_version") == [("v1.2",)]
    records = of_kind(rows, "record", "definition_id", "cause")
    assert records == [(1, "disqualification"), (4, "new_result"), (5, "new_result")]
    assert cli.value("select count(*) from submissions where user_id = 50") == 2
    assert "hidden" not in repr(rows) + repr(list(LineLog(DataDir(cli.data_dir).feed_log, FeedBatch).read()))
    cli("ingest", "--full")
    assert events(cli) == rows


@pytest.mark.slow
def test_a_first_read_and_a_backfill_announce_nothing(cli, stand_in, upstream):
    upstream.window = 5
    cli("ingest", "--kernel", 1)
    cli("ingest")
    upstream.window = None
    stored = cli.value("select count(*) from submissions")
    cli("backfill")
    assert cli.value("select count(*) from submissions") > stored
    assert events(cli) == []


def test_first_files_that_fill_only_the_standings_announce_nothing(cli, upstream, tmp_path):
    (tmp_path / "export").write_bytes(export_zst([SyntheticRun(901)]))
    cli("load", tmp_path / "export")
    cli("load", save(tmp_path / "l1.json", reply(upstream, "/leaderboard/collection/1/B200")))
    assert cli.query("select distinct collection from standings order by 1") == [("all",), ("l1",)]
    assert events(cli) == []


@pytest.mark.slow
def test_the_first_live_read_after_old_files_announces_nothing(cli, stand_in, upstream, tmp_path):
    old = deepcopy(upstream)
    old.rows = {kernel_id: rows[:15] for kernel_id, rows in old.rows.items()}
    cli("load", save_snapshot(tmp_path / "saved", old))
    cli("ingest")
    assert events(cli) == []


@pytest.mark.slow
def test_a_merge_of_old_history_announces_nothing_and_leaves_the_others_feed(cli, stand_in, upstream):
    """The other collector saw a record come and go, and rows that are no longer listed."""
    other = cli.sibling("other")
    fill(other, stand_in)
    cheat = upstream.submit(1, 31, speedup=500)
    other("ingest")
    upstream.disqualify(cheat)
    other("ingest", "--full")
    assert of_kind(events(other), "disqualification", "submission_id") == [(cheat["id"],)]

    for kernel_id in upstream.kernels:
        for _ in range(5):
            upstream.submit(kernel_id, 1, speedup=0.5)
    upstream.window = 5
    cli("ingest")
    assert cli("merge", other.data_dir, "--format", "json").rows[0]["rows_new"] > 50
    assert events(cli) == []


def test_a_merge_of_newer_reads_is_news(cli, stand_in, upstream):
    fill(cli, stand_in)
    other = cli.sibling("other")
    upstream.submit(1, 31, speedup=500)
    fetch(other, "ingest")
    cli("merge", other.data_dir)
    cli("ingest")
    assert of_kind(events(cli), "record", "user_id") == [(31,)]


@pytest.mark.slow
def test_the_archive_alone_gives_the_same_cursors_and_what_a_killed_job_had_read(cli, announced, upstream):
    upstream.submit(1, 33, speedup=500)
    assert signalled(cli, signal.SIGKILL, ("open", r"feed/.*\.zst a", 1)).returncode == -signal.SIGKILL
    restored = cli.sibling("restored")
    shutil.copytree(cli.data_dir / "archive", restored.data_dir / "archive")
    restored("rebuild")
    rows = events(restored)
    assert rows[: len(announced)] == announced
    assert of_kind(rows[len(announced) :], "record", "user_id") == [(33,)]


@pytest.mark.slow
def test_cursors_grow_after_an_older_backup_is_restored(cli, announced, upstream):
    backup = copy_of(cli, "backup")
    upstream.submit(1, 33, speedup=500)
    cli("ingest")
    backup("ingest")
    assert of_kind(events(backup, "--after", events(cli)[-1]["cursor"]), "record", "user_id") == [(33,)]


@pytest.mark.slow
def test_repair_restores_a_damaged_line_from_the_release(cli, announced):
    log = first_file(cli, "feed")
    sound = log.read_bytes()
    flip(log, len(sound) - 100)
    faults = [row["check"] for row in cli("verify", "--format", "json", expect=1).rows if row["result"] == "fault"]
    assert faults == ["feed log"]
    assert "pipeline repair" in cli("rebuild", expect=1).err
    cli("repair")
    cli("verify")
    assert (log.read_bytes(), events(cli)) == (sound, announced)


@pytest.mark.slow
def test_the_next_job_restores_a_lost_log(cli, announced):
    log = first_file(cli, "feed")
    sound = log.read_bytes()
    log.unlink()
    assert "feed log" in verify_files(cli, expect=1).err
    assert "got them back" in cli("ingest").err
    cli("verify")
    assert (log.read_bytes(), events(cli)) == (sound, announced)


@pytest.mark.slow
def test_without_a_release_repair_loses_only_the_damaged_line(cli, announced):
    restored = cli.sibling("restored")
    shutil.copytree(cli.data_dir / "archive", restored.data_dir / "archive")
    log = first_file(restored, "feed")
    flip(log, log.read_bytes().rindex(zstandard.FRAME_HEADER) - 30)
    assert [row["kind"] for row in restored("repair", "--format", "json").rows] == ["feed line"]
    restored("verify")
    assert events(restored) == [row for row in announced if row["job_id"] == announced[-1]["job_id"]]


@pytest.mark.slow
def test_reads_that_a_repair_lost_and_a_tick_brought_back_announce_nothing(cli, announced):
    reads = first_file(cli, "reads")
    flip(reads, reads.read_bytes().index(b'"kernel_id":2'))
    cli("repair")
    cli("ingest")
    assert events(cli) == announced


@pytest.mark.slow
def test_another_versions_first_job_keeps_the_cursors_and_misses_nothing(cli, announced, upstream):
    with version(facts="other"):
        assert events(cli) == announced
        upstream.submit(1, 33, speedup=500)
        cli("ingest")
    rows = events(cli)
    assert rows[: len(announced)] == announced
    assert of_kind(rows[len(announced) :], "record", "user_id") == [(33,)]
