"""Getting past the limit of 50 rows, under each way in which the API may apply it."""

from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from tests.support.fetching import facts, fetch, fetched_ids, unpublished
from tests.support.operations import UNAVAILABLE, assert_mirrors, public_ids, tick

LATER = datetime(2026, 11, 21)


@pytest.fixture
def upstream():
    return generate(seed=4, kernels=6, users=8, submissions=900)


def filtered(requests):
    return [request for request in requests if "submitted_before_utc" in request.query]


def add_rows(upstream, count, start=LATER):
    return [upstream.submit(1, 1 + key % 8, start + timedelta(minutes=key))["id"] for key in range(count)]


def spans(cli, kernel_id=1):
    query = "select oldest_at, newest_at, is_from_start from facts.listing_spans where kernel_id = ? order by all"
    return facts(cli, query, kernel_id)


@pytest.mark.slow
@pytest.mark.parametrize("has_true_total", [False, True])
def test_backfill_gets_every_row_and_no_tick_withdraws_one(cli, stand_in, upstream, has_true_total):
    upstream.cap, upstream.has_true_total = 50, has_true_total
    for user in range(45):  # They share one time, and the first page ends among them.
        upstream.submit(1, user, LATER, speedup=1 + user / 100)
    add_rows(upstream, 30, LATER + timedelta(days=1))
    assert "out of reach" not in fetch(cli, "backfill").out
    assert fetched_ids(cli) == public_ids(upstream)
    assert [is_from_start for *_, is_from_start in spans(cli)] == [True]

    assert not filtered(tick(cli, stand_in, "--full"))
    assert cli.query("select count_if(is_withdrawn), max(version) from submission_history") == [(0, 1)]
    assert_mirrors(cli, upstream)


@unpublished()
def test_more_than_a_page_of_one_time_is_passed_and_leaves_a_gap(cli, stand_in, upstream):
    upstream.cap = 50
    tied = [upstream.submit(1, user, LATER)["id"] for user in range(60)]
    cli("backfill", "--kernel", 1)
    listed = {row["id"] for row in upstream.rows[1] if row["submission_mode"] == "release"}
    assert len(missed := listed - set(fetched_ids(cli))) == 10 and missed < set(tied)
    [(_, newest_at, _), (oldest_at, _, _)] = spans(cli)
    assert newest_at < oldest_at == LATER


@unpublished()
@pytest.mark.parametrize(
    ("habit", "why", "tries"),
    [("window", "serves nothing older", 3), ("ignore", "ignores its date filter", 1), ("refuse", "HTTP 422", 1)],
)
def test_backfill_takes_no_for_an_answer_and_says_what_is_out_of_reach(cli, stand_in, upstream, habit, why, tries):
    def answer(request):
        if not filtered([request]) or habit == "window":
            return None
        unfiltered = replace(request, query={"kernel_id": request.query["kernel_id"], "limit": "50"})
        return Reply(422) if habit == "refuse" else stand_in.answer(unfiltered)

    stand_in.intercept = answer
    setattr(upstream, "window" if habit == "window" else "cap", 50)
    said = cli("backfill").out
    assert "About 600 submissions on 6 kernels are out of reach" in said and why in said and "pipeline merge" in said
    assert len(filtered(stand_in.requests)) == tries
    assert len(fetched_ids(cli)) == 300
    assert [is_from_start for *_, is_from_start in spans(cli)] == [False]


@unpublished()
def test_a_range_of_days_is_reached_and_the_walk_stops_there(cli, stand_in, upstream):
    upstream.cap = 50
    cli("backfill", "--since", "2026-07-01", "--until", "2026-07-31")
    july = {row["id"] for row in upstream.all_rows() if row["submitted_at"].startswith("2026-07")}
    assert fetched_ids(cli) == sorted(july.intersection(public_ids(upstream)))
    assert min(request.query["submitted_before_utc"] for request in filtered(stand_in.requests)) >= "2026-07-01"
    instant = timedelta(microseconds=1)
    assert spans(cli) == [(datetime(2026, 7, 1) - instant, datetime(2026, 8, 1) - instant, False)]


@unpublished()
def test_a_tick_closes_a_gap_even_if_its_first_try_fails(cli, stand_in, upstream):
    upstream.cap = 50
    cli("ingest")
    assert not filtered(stand_in.requests)
    new = add_rows(upstream, 120)
    stand_in.intercept = lambda request: UNAVAILABLE if filtered([request]) else None
    cli("ingest", expect=3)
    stand_in.intercept = None
    assert len(filtered(tick(cli, stand_in))) == 2
    assert set(new) <= set(fetched_ids(cli))


def test_a_gap_that_cannot_be_closed_is_reported_once_and_recorded(cli, stand_in, upstream):
    upstream.window = 50
    fetch(cli, "ingest")
    add_rows(upstream, 70)
    assert "more than a page of rows" in fetch(cli, "ingest").err
    [(_, newest_at, _), (oldest_at, _, _)] = spans(cli)
    assert newest_at < oldest_at == LATER + timedelta(minutes=20)
    assert cli("ingest", "--full").notices == []
    assert_mirrors(cli, upstream)


@unpublished()
def test_rows_that_share_a_time_and_change_order_are_all_found(cli, stand_in, upstream):
    upstream.rows[1].clear()
    add_rows(upstream, 60, LATER - timedelta(days=1))
    tied = [upstream.submit(1, user, LATER) for user in range(10)]
    add_rows(upstream, 45, LATER + timedelta(days=1))

    def reorder(request):
        if request.query.get("kernel_id") == "1":
            upstream.rows[1] = [row for row in upstream.rows[1] if row not in tied] + tied
            tied.reverse()

    stand_in.intercept = reorder
    cli("ingest", "--kernel", 1)
    assert len(fetched_ids(cli)) == 115
