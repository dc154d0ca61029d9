"""Whatever the server's habits, the ranks are its own and each listed row is held once."""

import json
import runpy
from random import Random

import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.fetching import fetch, fetched_ids
from tests.support.operations import UNAVAILABLE, assert_boards_equal, assert_mirrors, public_ids, status_of, stored_ids

COLLECTIONS = {1: "l1", 2: "l2", 3: "quant", 4: "flashinfer-bench"}


@pytest.mark.slow
@needs_real_data
@pytest.mark.parametrize(
    "habits",
    [{"flaky": 0.02, "require_kernel": True}, {"window": 50, "ignore_dates": True}],
    ids=lambda habits: ", ".join(habits),
)
def test_the_shared_server_with_its_quirks(cli, habits):
    server = runpy.run_path(str(REAL_DATA.parent / "tools" / "leaderboard.py"))["Leaderboard"](frozen=True, **habits)
    kept = [key for collection in COLLECTIONS for key in server.members(collection)[:3]]
    server.kernels, server.rows = ({key: table[key] for key in kept} for table in (server.kernels, server.rows))
    server.grow_to(1500)
    server.add_quirks()
    with server.serving() as url:
        cli("ingest", "--base-url", url, "--retries", "5")

    def board_of(path, stack):
        return json.loads(server.route(path, {"evaluation_stack_version": stack})[2])["data"]

    assert_boards_equal(cli, board_of, kept, COLLECTIONS)
    assert stored_ids(cli) == sorted(row["id"] for key in kept for row in server.listed(key))


@pytest.mark.slow
def test_a_flaky_stand_in(cli):
    upstream, random, failed = generate(seed=3, kernels=6, submissions=700), Random(0), set()
    faults = [UNAVAILABLE, Reply(429, {"retry-after": "0"}), Reply(reset=True), Reply(body=b"<html>"), Reply(body=b"{")]

    def fail_once(request):
        if (target := (request.path, str(request.query))) in failed:
            return None
        failed.add(target)
        return random.choice(faults)

    with StandIn(upstream, fail_once).serving() as url:
        cli("ingest", "--base-url", url)
    assert_mirrors(cli, upstream)
    assert stored_ids(cli) == public_ids(upstream)


def test_a_stand_in_that_lists_only_its_newest_rows(cli):
    upstream = generate(seed=3, kernels=6, submissions=700)
    upstream.window = 50
    with StandIn(upstream).serving() as cli.env["PIPELINE_BASE_URL"]:
        fetch(cli, "ingest")
        assert len(fetched_ids(cli)) == 6 * 50
        for _ in range(10):  # Rows that slide out of the window stay eligible.
            upstream.submit(1, 1)
        cli("ingest")
    assert_mirrors(cli, upstream)
    assert cli.query("select count(*), count_if(is_withdrawn) from submissions") == [(6 * 50 + 10, 0)]
    [(board_only, ranked)] = cli.query("select count_if(submission_id is null), count(*) from leaderboard")
    assert 0 < status_of(cli)["board_only_share"] == round(board_only / ranked, 4)
