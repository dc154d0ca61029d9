"""A result gets new figures or a new owner after it has left the listing, and is still the same result."""

from copy import deepcopy
from datetime import datetime
from types import SimpleNamespace

import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.fetching import fetch
from tests.support.operations import assert_mirrors, start_from
from tests.support.prebuilt import prebuilt
from tests.support.saved import reply

PAST = "select user_id, is_complete from leaderboard_as_of('{}') order by rank"


def three_users():
    """User 1 leads. Each user has an older and lesser result, of the 1st to the 3rd, and a best one ten days later."""
    upstream = generate(kernels=1, users=1, submissions=0)
    upstream.window = 50
    for day, speedup in ((0, 1.5), (10, 2.5)):
        for user in (1, 2, 3):
            upstream.submit(1, user, datetime(2026, 8, day + user), speedup=speedup - user / 10)
    return upstream


@pytest.fixture
def upstream():
    return three_users()


@prebuilt
def unlisted(folder):
    """The six results have been read, and then pushed out of the listing without a gap."""
    upstream = three_users()
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        for run in (fetch, lambda cli, command: cli(command)):
            for _ in range(30):
                upstream.submit(1, 9, status="FAILED")
            run(cli, "ingest")
    return SimpleNamespace(cli=cli, upstream=upstream)


@pytest.fixture
def results(cli, stand_in, upstream, unlisted):
    """The six results. `cli` and `upstream` go on from where `unlisted` ends."""
    start_from(cli, unlisted.cli)
    vars(upstream).update(vars(deepcopy(unlisted.upstream)))
    return upstream.rows[1][:6]


def time_again(row, factor):
    row |= {"latency_ms": round(row["latency_ms"] / factor, 6), "sol_score": round(row["sol_score"] * factor, 6)}


def events(cli):
    return cli.query("select distinct kind, cause from feed order by all")


@pytest.mark.slow
def test_a_result_that_is_timed_again_is_no_news_and_is_shown_as_rescored(cli, upstream, results):
    leader, listed_score = results[3], results[3]["sol_score"]
    time_again(leader, 1.4)
    cli("ingest", "--full")
    assert_mirrors(cli, upstream)
    assert (events(cli), cli.query(PAST.format("2026-08-05"))) == ([], [(1, True), (2, True), (3, True)])

    [shown] = cli("show", leader["id"], "--format", "json").rows
    assert (shown["published_sol_score"], shown["latency_ms"]) == (leader["sol_score"], leader["latency_ms"])
    assert shown["listed_sol_score"] == listed_score
    assert shown["is_possible"] == (shown["score_low"] <= leader["sol_score"] <= shown["score_high"])
    assert "rescored" in cli("show", leader["id"]).out and "rescored" not in cli("show", results[4]["id"]).out


def test_a_lost_case_withdraws_nothing_and_leaves_the_past_in_doubt(cli, upstream, results):
    upstream.kernels[1]["workloads"].pop()
    for row in results:
        time_again(row, 0.5 if row is results[5] else 0.9)  # User 3's older result is now the better one.
    cli("ingest", "--full")
    assert_mirrors(cli, upstream)
    assert {kind for kind, _ in events(cli)} <= {"bound_moved"}
    assert {is_complete for _, is_complete in cli.query(PAST.format("2026-08-05"))} == {False}


def test_bounds_that_move_without_a_rescore_leave_the_past_certain(cli, upstream, results):
    upstream.kernels[1]["workloads"][0]["axes"] = upstream.kernels[1]["workloads"][1]["axes"]  # No board shows this.
    cli("ingest", "--full")
    assert cli.query(PAST.format("2026-08-05")) == [(1, True), (2, True), (3, True)]


@pytest.mark.slow
@pytest.mark.parametrize(("new_owner", "expect"), [(4, [4, 2, 3]), (3, [3, 2])], ids=["a new account", "a rival"])
def test_a_merged_account_withdraws_nothing_and_sets_no_record(cli, upstream, results, new_owner, expect):
    for row in results[0::3]:
        row |= {"user_id": new_owner, "username": upstream.username(new_owner)}
    cli("ingest", "--full")
    assert_mirrors(cli, upstream)
    assert events(cli) == [("rank_changed", "new_owner")]
    # The older result has not been read since, so its new owner is inferred, and its boards are not certain.
    for day, is_complete in (("2026-08-05", False), ("2026-08-20", True)):
        assert cli.query(PAST.format(day)) == [(user, is_complete) for user in expect]
    [shown] = cli("compare", results[3]["id"], results[4]["id"], "--format", "json").rows[:1]
    assert (shown["user_id"], shown["rank"]) == (new_owner, 1)


def test_a_newcomer_who_is_first_read_with_a_rescore_passes_each_user_once(cli, upstream, results):
    best = results[3]["sol_score"]
    for row in results:
        row["sol_score"] = round(row["sol_score"] * 0.8, 6)
    upstream.submit(1, 4, sol_score=round(best * 0.85, 6))
    cli("ingest")
    passed = cli.query("select other_user_id from changes where kind = 'overtake' and user_id = 4 order by 1")
    assert passed == [(1,), (2,), (3,)]


def test_a_listing_that_was_read_before_the_board_changed_confirms_a_loss(cli, stand_in, upstream):
    path = "/leaderboard/kernel/1/B200"
    stale = Reply.of({"data": reply(upstream, path)})
    fetch(cli, "ingest")
    for row in upstream.rows[1]:
        upstream.disqualify(row)
    stand_in.intercept = lambda request: stale if request.path == path else None
    fetch(cli, "ingest", "--full")
    stand_in.intercept = None
    cli("ingest", "--full")
    assert cli.query("select entrant_count, is_complete from coverage") == [(0, True)]
