"""A source that fails, shrinks or changes shape."""

import hashlib
import json
import socket
from collections import Counter
from dataclasses import replace

import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from tests.support.fetching import fetch, unpublished
from tests.support.operations import (
    UNAVAILABLE,
    assert_mirrors,
    data_of,
    edited,
    fill,
    fully_read,
    listed,
    public_ids,
    release_of,
    status_of,
    stored_ids,
    tick,
)


@pytest.mark.slow
def test_one_failing_kernel_holds_back_no_other_and_is_retried(cli, stand_in, upstream):
    stand_in.intercept = lambda request: UNAVAILABLE if request.path == "/kernels/2" else None
    [line] = cli("ingest", expect=3).notices
    assert line["event"].startswith("kernel 2 ") and "HTTP 503" in line["event"]
    assert cli.query("select distinct definition_id from submissions order by 1") == [(1,), (3,), (4,)]
    assert listed(tick(cli, stand_in, expect=3)) == set()
    assert status_of(cli)["failing_kernels"] == 1

    stand_in.intercept = None
    assert fully_read(tick(cli, stand_in)) == {2}
    assert stored_ids(cli) == public_ids(upstream)
    assert_mirrors(cli, upstream)
    assert len(tick(cli, stand_in)) == 1


@unpublished()
def test_so_many_failing_kernels_that_they_look_like_an_outage_do_not_starve_the_rest(cli):
    server = StandIn(generate(kernels=30, submissions=0))
    broken = {f"/kernels/{key}" for key in range(1, 25)}
    server.intercept = lambda request: UNAVAILABLE if request.path in broken else None
    with server.serving() as cli.env["PIPELINE_BASE_URL"]:
        for _ in range(2):
            cli("ingest", "--retries", "0", expect=None)
    assert listed(server.requests) == set(range(25, 31))


def test_a_failing_collection_board_is_retried(cli, stand_in):
    fill(cli, stand_in)
    stand_in.intercept = lambda request: Reply(403) if request.path.startswith("/leaderboard/collection/2") else None
    with unpublished():
        cli("ingest", "--full", expect=3)
        stand_in.intercept = None
        assert "/leaderboard/collection/2/B200" in {request.path for request in tick(cli, stand_in)}
        assert len(tick(cli, stand_in)) == 1


def test_a_listing_that_cannot_be_walked_still_leaves_the_ranks_whole(cli, stand_in, upstream):
    for _ in range(60):
        upstream.submit(1, 1)
    stand_in.intercept = lambda request: stand_in.answer(replace(request, query=request.query | {"offset": "0"}))
    [line] = cli("ingest", expect=3).notices
    assert "ignores `offset`" in line["event"]
    assert_mirrors(cli, upstream)


@pytest.mark.slow
def test_rows_that_move_between_pages_are_neither_lost_doubled_nor_withdrawn(cli, stand_in, upstream):
    for _ in range(100):
        upstream.submit(1, 1)
    fetch(cli, "ingest")
    removed = []

    def move(request):
        if request.query.get("offset") == "48" and not removed:
            removed.extend(upstream.rows[1].pop()["id"] for _ in range(5))
            upstream.submit(1, 2)

    stand_in.intercept = move
    cli("ingest", "--full")
    assert stored_ids(cli) == sorted(public_ids(upstream) + removed)
    assert cli.value("select count(*) from submissions where is_withdrawn and submission_id not in ?", removed) == 0
    cli("ingest", "--full")
    assert (
        cli.value("select list(submission_id order by submission_id desc) from submissions where is_withdrawn")
        == removed
    )


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (UNAVAILABLE, "HTTP 503"),
        (Reply(403), "HTTP 403"),
        (Reply(reset=True), "cannot read the API"),
        (Reply(body=b"<html>Back soon</html>"), "an HTML page"),
        (Reply(503, {"retry-after": "60"}), "pause of 60 s"),
    ],
    ids=["503", "403", "reset", "html", "a minute's pause"],
)
def test_an_api_that_fails_everything_is_one_line(cli, stand_in, reply, cause):
    fill(cli, stand_in)
    release = release_of(cli)
    stand_in.intercept = lambda request: reply
    [line] = cli("ingest", "--full", expect=1).logs
    assert cause in line["event"]
    assert len(stand_in.requests) <= 3
    assert release_of(cli) == release
    assert status_of(cli)["last_outcome"] == "failed"


@pytest.mark.parametrize("kernels", [4, 100])
@pytest.mark.parametrize("reply", [UNAVAILABLE, Reply(403)], ids=["503", "403"])
def test_an_api_that_fails_all_but_its_list_of_kernels_is_one_line(cli, kernels, reply):
    server = StandIn(generate(kernels=kernels, submissions=0))
    server.intercept = lambda request: None if request.path == "/kernels" else reply
    with server.serving() as cli.env["PIPELINE_BASE_URL"]:
        [line] = cli("ingest", "--retries", "0", expect=1).logs
    assert "cannot read the API" in line["event"]
    assert len(server.requests) < 50 or reply.status == 403
    assert not release_of(cli).exists()


def test_a_refused_connection_is_one_line(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        [line] = cli("ingest", "--base-url", f"http://127.0.0.1:{deaf.getsockname()[1]}", expect=1).logs
    assert "refused" in line["event"]


def held_by(cli):
    """What is on record and how it ranks, whether or not that is called complete."""
    ranks = "select * exclude (is_complete) from leaderboard order by all"
    totals = "select collection, stack_version, rank, user_id, sol_score from standings order by all"
    return (
        data_of(cli, "submissions", "submission_history", "definitions", "cases"),
        cli.query(ranks),
        cli.query(totals),
    )


def test_empty_replies_erase_nothing(cli, stand_in):
    fill(cli, stand_in)
    before = held_by(cli)

    def emptied(request):
        if request.path == "/submissions":
            return edited(stand_in.answer(request), submissions=[], total=0)
        return edited(stand_in.answer(request), rankings=[]) if request.path.startswith("/leaderboard") else None

    stand_in.intercept = emptied
    assert "a board is on hold" in cli("ingest", "--full").err
    stand_in.intercept = lambda request: Reply.of({"data": {"kernels": []}})
    assert "lists no kernels" in cli("ingest", "--full").err
    assert held_by(cli) == before
    assert cli.query("select distinct incomplete_reason from coverage where entrant_count > 0") == [("unconfirmed",)]


@pytest.mark.slow
def test_shrunken_replies_erase_nothing(cli, stand_in, upstream):
    fill(cli, stand_in)
    before = held_by(cli)
    upstream.window = 5

    def shrunken(request):
        reply = stand_in.answer(request)
        if request.path == "/kernels":
            return edited(reply, kernels=json.loads(reply.body)["data"]["kernels"][:2])
        return edited(reply, collections=[]) if request.path == "/collections" else None

    stand_in.intercept = shrunken
    cli("ingest", "--full")
    assert held_by(cli) == before
    assert cli.query("select distinct is_complete from standings where collection = 'all'") == [(False,)]

    upstream.kernels[1]["workloads"], cases = [], before[0]["cases"]
    stand_in.intercept = lambda request: Reply(404) if request.path.startswith("/leaderboard/kernel/1/") else None
    assert "quarantined" in cli("ingest", "--full", "--kernel", "1", expect=3).err
    assert data_of(cli, "cases")["cases"] == cases


@unpublished()
@pytest.mark.parametrize(("collection", "code"), [(1, 3), (4, 0)], ids=["with results", "without"])
def test_a_collection_must_have_a_board_only_if_a_member_has_results(cli, collection, code):
    upstream, board = generate(kernels=2), f"/leaderboard/collection/{collection}/"
    assert bool(upstream.members(collection)) == bool(code)
    server = StandIn(upstream, lambda request: Reply(404) if request.path.startswith(board) else None)
    with server.serving() as cli.env["PIPELINE_BASE_URL"]:
        assert ("404" in cli("ingest", expect=code).err) == bool(code)


@pytest.mark.slow
def test_a_kernel_that_its_collection_loses_too_is_kept_but_stops_counting(cli):
    upstream = generate(seed=1, kernels=8, users=8, submissions=240)
    retired, opportunities = "select definition_id from definitions where is_retired", "from headroom(1)"
    with StandIn(upstream).serving() as cli.env["PIPELINE_BASE_URL"]:
        cli("ingest")
        before, chances = data_of(cli, "leaderboard", "standings"), len(cli.query(opportunities))
        kernel, rows = upstream.kernels.pop(5), upstream.rows.pop(5)
        cli("ingest")
        assert cli.query(retired) == [(5,)]
        assert data_of(cli, "leaderboard", "standings")["leaderboard"] == before["leaderboard"]
        assert {row["result"] for row in cli("verify", "--format", "json").rows} == {"ok"}
        assert cli.query("select distinct definition_count from standings order by 1") == [(1,), (2,), (7,)]
        assert len(cli.query(opportunities)) == chances * 7 / 8

        upstream.kernels[5], upstream.rows[5] = kernel, rows
        cli("ingest")
    assert (cli.query(retired), data_of(cli, "leaderboard", "standings")["standings"]) == ([], before["standings"])


def test_a_new_stack_and_a_new_gpu_are_data(cli, stand_in, upstream):
    fill(cli, stand_in)
    upstream.kernels[1]["gpu_types"] = ["B200", "H100"]
    upstream.submit(1, 1, gpu_type="H100")
    upstream.submit(1, 2, evaluation_stack_version="v2.0")
    upstream.rows[3][0] |= upstream.submit(3, 3, evaluation_stack_version="v2.0")
    upstream.rows[3].pop()  # So kernel 3 has a result on the new stack, and the same count.
    cli("ingest")
    new = "select gpu, stack_version, user_id, published_rank from leaderboard where gpu > 'C' or stack_version > 'v2'"
    assert sorted(cli.query(new)) == [("B200", "v2.0", 2, 1), ("B200", "v2.0", 3, 1), ("H100", "v1.1", 1, 1)]
    assert cli.value("select count(published_rank) from standings where stack_version = 'v2.0'") == 2
    assert not any("/kernel/3/" in request.path for request in tick(cli, stand_in))


def test_a_stack_known_only_from_the_default_board_is_read(cli, stand_in, upstream):
    fill(cli, stand_in)
    upstream.default_stack = "v3.0"
    with unpublished():
        requests = tick(cli, stand_in, "--full")
    boards = {r.path for r in requests if r.query.get("evaluation_stack_version") == "v3.0"}
    assert len(boards) == 4 + 4


@pytest.mark.slow
def test_etags_are_sent_back_and_a_304_stands_for_the_archived_reply(cli, stand_in, upstream):
    fill(cli, stand_in)
    statuses = Counter()

    def conditional(request):
        reply = stand_in.answer(request)
        etag = f'"{hashlib.sha256(reply.body).hexdigest()}"'
        reply = Reply(304) if request.headers.get("if-none-match") == etag else replace(reply, headers={"etag": etag})
        statuses[request.path, reply.status] += 1
        return reply

    stand_in.intercept = conditional
    cli("ingest", "--full")
    statuses.clear()
    assert cli("ingest", "--full").out.startswith("No news.")
    assert {status for _, status in statuses} == {304}
    upstream.submit(1, 1, speedup=9)
    cli("ingest", "--full")
    assert statuses["/submissions", 200] == 1
    assert_mirrors(cli, upstream)


def test_a_path_that_duckdb_cannot_write_to_is_refused_before_any_request(cli, stand_in):
    odd = cli.sibling("what?")
    assert "with a ? in it" in odd("ingest", expect=2).err
    assert not stand_in.requests and not odd.data_dir.exists()
