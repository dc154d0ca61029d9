"""Each board is read on its own, for as long as the site serves it."""

from datetime import datetime

import pytest

from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from tests.support.fetching import fetch, unpublished
from tests.support.operations import later, tick

BOARDS = "select stack_version, entrant_count, incomplete_reason from coverage order by 1"


@pytest.fixture
def upstream():
    """Users 1 and 2 are on both stacks. Only the results on v1.0 are still listed."""
    upstream = generate(kernels=1, users=1, submissions=0)
    upstream.window = 50
    for month, stack in ((7, "v1.1"), (9, "v1.0")):
        for user in (1, 2):
            upstream.submit(1, user, datetime(2026, month, user), speedup=3 - user, evaluation_stack_version=stack)
    for _ in range(48):
        upstream.submit(1, 9, datetime(2026, 8, 1), status="FAILED")
    return upstream


def is_for(stack, request):
    return request.path.startswith("/leaderboard") and request.query.get("evaluation_stack_version") == stack


def answer(stand_in, stack, status):
    stand_in.intercept = lambda request: Reply(status) if is_for(stack, request) else None


@pytest.mark.slow
def test_a_board_that_answers_404_for_a_day_is_closed_until_it_is_served_again(cli, stand_in, upstream):
    fetch(cli, "ingest")
    answer(stand_in, "v1.0", 404)
    upstream.disqualify(upstream.rows[1][0])
    cli("ingest", "--full", expect=3)
    assert cli.query(BOARDS) == [("v1.0", 2, "unconfirmed"), ("v1.1", 1, None)]
    with later(days=1):
        cli("ingest")
        cli("status", "--max-age", "1h")
        assert cli.query(BOARDS) == [("v1.0", 2, "closed"), ("v1.1", 1, None)]
        assert "switched off" in cli("board", 1, "--stack", "v1.0").out
        upstream.submit(1, 3)
        del upstream.rows[1][10:12]  # Lost rows are a reason to read every board.
        with unpublished():
            requests = tick(cli, stand_in)
    assert [sum(is_for(stack, request) for request in requests) for stack in ("v1.0", "v1.1")] == [0, 2]

    stand_in.intercept = None
    with later(days=2):
        cli("ingest")
    assert cli.query(BOARDS) == [("v1.0", 2, None), ("v1.1", 2, None)]
    assert cli.query("select distinct is_complete from standings") == [(True,)]


def test_a_board_that_was_never_served_closes_too(cli, stand_in):
    answer(stand_in, "v1.0", 404)
    fetch(cli, "ingest", expect=3)
    with later(days=1):
        cli("ingest")
    assert cli.query(BOARDS) == [("v1.0", 2, "closed, not_read"), ("v1.1", 2, None)]


@pytest.mark.parametrize(("stack", "status"), [("v1.1", 404), ("v1.0", 500)], ids=["the newest stack", "another error"])
def test_what_never_closes_keeps_failing_and_hides_no_other_board(cli, stand_in, stack, status):
    fetch(cli, "ingest")
    answer(stand_in, stack, status)
    for days in (1, 3):
        stand_in.requests.clear()
        with later(days=days):
            fetch(cli, "ingest", expect=3)
        assert all(any(is_for(each, request) for request in stand_in.requests) for each in ("v1.0", "v1.1"))


def test_the_board_of_a_gpu_that_the_kernel_has_dropped_is_still_read(cli, stand_in, upstream):
    upstream.kernels[1]["gpu_types"] = ["B200", "H100"]
    leader, _ = (
        upstream.submit(1, user, datetime(2026, 6, user), speedup=3 - user, gpu_type="H100") for user in (1, 2)
    )
    fetch(cli, "ingest")
    upstream.kernels[1]["gpu_types"] = ["B200"]
    upstream.disqualify(leader)
    cli("ingest", "--full")
    assert cli.query("select user_id, is_complete from leaderboard where gpu = 'H100'") == [(2, True)]
