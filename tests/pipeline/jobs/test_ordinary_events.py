"""Ordinary events under the 50-row limit, from the API to the views, the monitor and the feed."""

import shutil
from datetime import datetime
from email.utils import formatdate
from time import time

import duckdb
import pytest

from pipeline.checks.leaders import check_leaders
from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from tests.support.fetching import fetch
from tests.support.operations import assert_mirrors, copy_of, fill, later, status_of
from tests.support.saved import reply

KERNEL_BOARD = "/leaderboard/kernel/1/B200"


@pytest.fixture
def upstream():
    """Kernel 1 is in l1 and kernel 2 in l2. Each user has a best result, and an older and lesser one."""
    upstream = generate(kernels=2, users=1, submissions=0)
    upstream.window = 50
    for kernel_id in upstream.kernels:
        for user in (1, 2, 3):
            upstream.submit(
                kernel_id, user, datetime(2026, 8, user), speedup=1 + user / 100, sol_score=0.895 - user / 10
            )
            upstream.submit(
                kernel_id, user, datetime(2026, 8, 10 + user), speedup=2 + user / 100, sol_score=0.9 - user / 10
            )
    return upstream


def best_of(upstream, user):
    return upstream.rows[1][2 * user - 1]


def push_out_of_listing(cli, upstream):
    """In two ticks, so that there is no gap."""
    for _ in range(2):
        for _ in range(30):
            upstream.submit(1, 9, sol_score=0.1)
        fetch(cli, "ingest")


def board(cli):
    return cli.query("select user_id, is_complete from leaderboard where definition like '001%' order by rank")


def reason(cli):
    return cli.value("select incomplete_reason from coverage where definition like '001%' and stack_version = 'v1.1'")


def kinds_after(cli, cursor):
    return {kind for (kind,) in cli.query("select kind from feed where cursor > ?", cursor)}


def last_cursor(cli):
    return cli.value("select coalesce(max(cursor), 0) from feed")


@pytest.mark.slow
def test_a_disqualified_leader_is_disputed_while_shown_and_comes_back_from_beyond_the_listing(cli, stand_in, upstream):
    stale, leader = Reply.of({"data": reply(upstream, KERNEL_BOARD)}), best_of(upstream, 1)
    before = dict(leader)
    for row in upstream.rows[1][:2]:
        upstream.disqualify(row)
    stand_in.intercept = lambda request: stale if request.path == KERNEL_BOARD else None
    cli("ingest")
    assert (board(cli), reason(cli), status_of(cli)["disputed_boards"]) == ([(2, False), (3, False)], "disputed", 1)
    assert "other ranks here" in cli("board", 1).out

    stand_in.intercept = None
    fetch(cli, "ingest", "--full")
    push_out_of_listing(cli, upstream)
    leader |= before
    cli("ingest", "--full")
    assert board(cli) == [(1, True), (2, True), (3, True), (9, True)]
    assert cli.query("select is_eligible from submissions where submission_id = ?", leader["id"]) == [(True,)]
    assert cli.query("select submission_id from changes where kind = 'disqualification'") == [
        (upstream.rows[1][0]["id"],)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_a_rescore_beyond_the_listing_withdraws_nothing_and_leaves_the_past_in_doubt(cli, stand_in, upstream, factor):
    fetch(cli, "ingest")
    push_out_of_listing(cli, upstream)
    cli("ingest")
    past = "select bool_or(is_complete) from leaderboard_as_of('2026-08-12') where definition like '001%'"
    assert cli.value(past)
    for row in upstream.rows[1]:
        row["sol_score"] = round(row["sol_score"] * factor, 6)
    cli("ingest", "--full")
    assert_mirrors(cli, upstream)
    assert (reason(cli), cli.value(past), kinds_after(cli, 0)) == (None, False, set())
    assert cli.query("from changes where kind = 'withdrawal'") == cli.query("from left_out") == []


@pytest.mark.slow
def test_a_board_that_empties_unexplained_is_accepted_after_a_day(cli, stand_in, upstream):
    fill(cli, stand_in)
    upstream.rows[1].clear()
    cli("ingest")
    assert (board(cli), reason(cli)) == ([(1, False), (2, False), (3, False)], "unconfirmed")
    with later(days=1):
        cli("ingest")
    assert (board(cli), reason(cli)) == ([], None)


@pytest.mark.slow
def test_a_kernel_and_a_collection_that_nothing_confirms_gone_are_accepted_after_a_day(cli, stand_in, upstream):
    upstream.collections[5] = "Contest"
    upstream.kernels[1]["tags"] += ["Contest", "L2"]
    cli("ingest")
    sizes = "select distinct collection, definition_count, is_complete from standings order by all"
    assert cli.query(sizes) == [("all", 2, True), ("contest", 1, True), ("l1", 1, True), ("l2", 2, True)]

    del upstream.collections[5]
    listed = reply(upstream, "/kernels")
    without_2 = Reply.of({"data": listed | {"kernels": listed["kernels"][:1]}})
    stand_in.intercept = lambda request: without_2 if request.path == "/kernels" else None
    cli("ingest")
    assert cli.query(sizes) == [("all", 2, False), ("contest", 1, False), ("l1", 1, True), ("l2", 2, False)]
    with later(days=1):
        cli("ingest")
    assert cli.query("select definition_id from definitions where is_retired") == [(2,)]
    assert [row[0] for row in cli.query(sizes)] == ["all", "l1", "l2"]


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["repair", "restore", "repair from the archive alone"])
def test_lost_reads_are_no_news_and_leave_the_data_incomplete_until_read_again(cli, stand_in, upstream, loss):
    fill(cli, stand_in)
    backup = copy_of(cli, "backup")
    packs = set(cli.data_dir.glob("archive/packs/**/*.zst"))
    upstream.submit(1, 4, sol_score=0.99)
    upstream.disqualify(best_of(upstream, 2))
    upstream.rename(3, "synthetic-renamed")
    upstream.kernels[1]["workloads"][0]["sol_ms"] /= 2
    cli("ingest", "--full")
    cursor = last_cursor(cli)

    if loss == "restore":
        shutil.rmtree(cli.data_dir / "archive")
        shutil.copytree(backup.data_dir / "archive", cli.data_dir / "archive")
    else:
        for pack in set(cli.data_dir.glob("archive/packs/**/*.zst")) - packs:
            pack.unlink()
    if loss.endswith("alone"):
        shutil.rmtree(cli.data_dir / "private")
    cli("rebuild" if loss == "restore" else "repair")
    assert (board(cli), reason(cli)) == ([(1, False), (2, False), (3, False)], "lost_reads")
    assert "reads were lost" in cli("status", "--max-age", "1h", expect=1).err

    upstream.submit(2, 5, sol_score=0.01)
    cli("ingest", "--kernel", 2)
    cli("ingest")
    cli("status", "--max-age", "1h")
    assert_mirrors(cli, upstream)
    assert cli.query("select distinct kind, user_id from feed where cursor > ?", cursor) == [("rank_changed", 5)]


def test_cursors_follow_the_servers_clock_when_ours_is_wrong(cli, stand_in, upstream):
    fill(cli, stand_in)
    upstream.submit(1, 4, sol_score=0.99)

    def dated(request):
        answer = stand_in.answer(request)
        return Reply(answer.status, answer.headers | {"Date": formatdate(time(), usegmt=True)}, answer.body)

    stand_in.intercept = dated
    with later(days=30):
        cli("ingest")
    assert last_cursor(cli) / 1000 == pytest.approx(time(), abs=600)


def test_views_that_name_different_leaders_are_a_fault(demo_warehouse, tmp_path):
    path = shutil.copy(demo_warehouse.data_dir / "warehouse.duckdb", tmp_path / "copy.duckdb")
    with duckdb.connect(path) as connection:
        assert list(check_leaders(connection)) == []
        connection.execute("update core.top_10 set results_after = list_reverse(results_after)")
        assert {detail.split()[-3] for _, detail in check_leaders(connection)} >= {"records", "daily_progress"}
