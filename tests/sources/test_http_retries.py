"""Retries, pauses and pacing, over real sockets and on a clock that never really waits."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from email.utils import formatdate
from itertools import pairwise

import httpx
import pytest

from pipeline.demo.server import Reply
from schemas.version import __version__
from sources.http import client
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.http.headers import age_seconds, pause_seconds, served_at
from sources.sol_execbench.api import Api
from tests.support.fetching import fetch

TRANSIENT = {
    **{str(status): lambda good, status=status: Reply(status) for status in (408, 429, 500, 502, 503, 504)},
    "reset": lambda good: Reply(reset=True),
    "cut off": lambda good: replace(good, cut_at=40),
    "truncated": lambda good: Reply(body=good.body[:40]),
    "empty": lambda good: Reply(),
    "html": lambda good: Reply(headers={"content-type": "text/html"}, body=b"<html>Back soon</html>"),
    "not utf-8": lambda good: Reply(body=b"\xff\xfe\xfa"),
    "bad gzip": lambda good: replace(good, headers={"content-encoding": "gzip"}),
    "another reply": lambda good: Reply.of({"data": None}),
    "unasked 304": lambda good: Reply(304),
}


@pytest.fixture
def signed_in(connect, upstream):
    upstream.tokens["synthetic-token"] = 1
    api = connect()
    api.sign_in("synthetic-token")
    return api


def at_clock(stand_in, clock, answer):
    """Answer with `answer(request)`; gives the list of the times at which requests arrive."""
    times = []
    stand_in.intercept = lambda request: times.append(clock.now) or answer(request)
    return times


@pytest.mark.parametrize("fault", TRANSIENT)
def test_a_transient_fault_is_retried(connect, stand_in, fault):
    api = connect()
    stand_in.intercept = lambda r: TRANSIENT[fault](stand_in.answer(r)) if len(stand_in.requests) == 1 else None
    assert api.get("/kernels/1", "kernel")[1]["id"] == 1
    assert [request.path for request in stand_in.requests] == ["/kernels/1"] * 2
    assert api.http.requests == 3


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410, 422])
def test_another_4xx_is_not_retried(connect, stand_in, status):
    api = connect()
    stand_in.intercept = lambda request: Reply(status)
    with pytest.raises(RefusedError, match=f"GET /kernels/1: HTTP {status}"):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == 1


def test_one_failing_url_is_no_outage_and_is_retried_ever_more_slowly(connect, stand_in, clock):
    api = connect(retries=3)
    times = at_clock(stand_in, clock, lambda request: Reply(500) if request.path == "/kernels/1" else None)
    with pytest.raises(RequestError, match="HTTP 500"):
        api.get("/kernels/1", "kernel")
    gaps = [b - a for a, b in pairwise(times[:-1])]  # The last request asks whether the API is there at all.
    assert all(gap >= least for gap, least in zip(gaps, (0.1, 0.2, 0.4), strict=True))
    assert api.get("/kernels/2", "kernel")[1]["id"] == 2


def test_retries_do_not_keep_step(connect, stand_in, clock):
    api = connect(retries=1)
    times = at_clock(stand_in, clock, lambda request: Reply(500) if len(times) % 2 else None)
    for _ in range(5):
        api.get("/kernels", "kernels")
    assert len({round(again - first, 6) for first, again in zip(times[::2], times[1::2], strict=True)}) > 1


NOW = 1_800_000_000
DATED = ("date", formatdate(NOW, usegmt=True))
USED_UP = ("ratelimit", '"hour";r=0;t=3600')


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (503, [("retry-after", "7")], 7),
        (503, [("retry-after", formatdate(NOW + 7, usegmt=True)), DATED], 7),
        (429, [("retry-after", "3"), ("retry-after", "7")], 7),
        (200, [("retry-after", "7")], 0),
        (200, [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "7")], 7),
        (200, [("x-ratelimit-remaining", "1"), ("x-ratelimit-reset", "7")], 0),
        (200, [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", f"{NOW + 7}"), DATED], 7),
        (200, [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", f"{NOW + 7}500"), DATED], 7.5),
        (200, [("ratelimit-remaining", "5, 0"), ("ratelimit-reset", "900"), ("ratelimit-reset", "7")], 7),
        (200, [("ratelimit", "limit=100, remaining=0, reset=7")], 7),
        (200, [("ratelimit", '"day";r=50;t=9999, "burst";r=0;t=7')], 7),
        (429, [("retry-after", "7"), USED_UP], 7),
        (200, [("retry-after", "7"), USED_UP], 7),
        (429, [("retry-after", "0"), USED_UP], 0),
        (429, [("retry-after", "soon"), USED_UP], 3600),
        (200, [("age", "1"), USED_UP], 0),
        (200, [("age", "0"), USED_UP], 3600),
    ],
)
def test_the_pause_that_a_reply_asks_for(status, headers, seconds):
    assert pause_seconds(httpx.Response(status, headers=headers)) == seconds


def test_without_a_date_a_point_in_time_is_measured_by_our_clock(monkeypatch):
    monkeypatch.setattr("sources.http.headers.utc_now", lambda: datetime(2026, 9, 1, 12))
    assert pause_seconds(httpx.Response(503, headers={"retry-after": "Tue, 01 Sep 2026 12:00:07 GMT"})) == 7


@pytest.mark.parametrize("headers", [{"retry-after": "7"}, {"ratelimit": '"burst";r=0;t=7'}])
def test_a_pause_holds_every_connection(connect, stand_in, clock, headers):
    api = connect(rate=4)  # So that the refusal is back before the next request is due.
    times = at_clock(stand_in, clock, lambda request: Reply(503, headers) if len(times) == 1 else None)
    assert read_concurrently(api, 2) == [None, None]
    refused, *others = times
    assert len(others) == 2
    assert min(others) >= refused + 7


@pytest.mark.parametrize("text", ["soon", "-5", "nan", "", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_a_senseless_retry_after_is_an_ordinary_retry(connect, stand_in, text):
    api = connect()
    stand_in.intercept = lambda request: Reply(503, {"retry-after": text}) if len(stand_in.requests) == 1 else None
    assert api.get("/kernels/1", "kernel")[1]["id"] == 1


def test_a_redirect_is_followed_only_after_its_pause(connect, stand_in, clock):
    api = connect()
    moved = Reply(307, {"location": "2", "retry-after": "7"})
    times = at_clock(stand_in, clock, lambda request: moved if request.path == "/kernels/1" else None)
    assert api.get("/kernels/1", "kernel")[1]["id"] == 2
    assert times[1] >= times[0] + 7


@pytest.mark.parametrize(
    ("redirect", "refusal", "requests"), [({"retry-after": "3600"}, {}, 1), ({}, {"retry-after": "70"}, 4)]
)
def test_long_pauses_end_the_job_behind_a_redirect_too(connect, stand_in, redirect, refusal, requests):
    api = connect(retries=9)
    replies = {"/kernels/1": Reply(307, {"location": "2"} | redirect), "/kernels/2": Reply(503, refusal)}
    stand_in.intercept = lambda request: replies.get(request.path)
    with pytest.raises(OutageError, match="asks for a pause"):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == requests


def test_a_long_pause_ends_the_job_without_another_request(connect, stand_in):
    api = connect()
    stand_in.intercept = lambda request: Reply(429, {"retry-after": "3600"})
    for key in (1, 2):
        with pytest.raises(OutageError, match="pause of 3600 s"):
            api.get(f"/kernels/{key}", "kernel")
    assert len(stand_in.requests) == 1


def test_pauses_without_a_good_reply_add_up(connect, stand_in):
    api = connect(retries=9)
    stand_in.intercept = lambda request: Reply(503, {"retry-after": "70"})
    with pytest.raises(OutageError, match="asks for a pause"):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == 2


def read_concurrently(api, count):
    """What each of so many reads raised, over six connections."""
    with ThreadPoolExecutor(6) as pool:
        return [read.exception() for read in [pool.submit(api.get, "/kernels/1", "kernel") for _ in range(count)]]


@pytest.mark.parametrize(("rate", "reads"), [(0, 12), (8, 12), (0, 1)])
def test_all_connections_outwait_a_limit_that_names_no_pause(connect, stand_in, clock, rate, reads):
    api, ends_at = connect(rate=rate, retries=0), clock.now + 20
    stand_in.intercept = lambda request: Reply(429) if clock.now < ends_at else None
    assert read_concurrently(api, reads) == [None] * reads
    assert 0 < len(stand_in.requests) - reads <= 10


def test_a_limit_that_never_ends_is_an_outage(connect, stand_in, monkeypatch):
    api = connect()
    monkeypatch.setattr("sources.http.pacing._LONGEST_PAUSE_SECONDS", 10)
    stand_in.intercept = lambda request: Reply(429)
    errors = read_concurrently(api, 12)
    assert all(isinstance(error, OutageError) and "HTTP 429" in str(error) for error in errors)
    assert len(stand_in.requests) <= 10


@pytest.mark.parametrize(
    ("reply", "most"),
    [(Reply(403, body=b"<html>Access denied</html>"), 6), (Reply.of({"message": "Forbidden"}, 403), 16)],
    ids=["page", "json"],
)
def test_a_block_stops_every_connection(connect, stand_in, reply, most):
    api = connect()
    stand_in.intercept = lambda request: reply
    errors = read_concurrently(api, 60)
    assert isinstance(errors[-1], OutageError) and "we are blocked" in str(errors[-1])
    assert len(stand_in.requests) <= most


def test_a_block_in_the_middle_of_a_job_is_one_line(cli, stand_in):
    stand_in.intercept = lambda request: Reply(403, body=b"error code: 1020") if len(stand_in.requests) > 3 else None
    [line] = cli("ingest", expect=1).logs
    assert "we are blocked" in line["event"]


def test_refusals_of_submissions_or_of_one_board_are_no_block(signed_in, stand_in):
    api = signed_in
    stand_in.intercept = lambda request: (
        None if request.path in ("/kernels", "/me") else Reply.of({"detail": "No"}, 403)
    )
    for path, kind in [("/submissions/1", "submission")] * 20 + [("/leaderboard/kernel/1/B200", "kernel board")]:
        with pytest.raises(RefusedError):
            api.get(path, kind)
    assert api.get("/kernels", "kernels")[1]["kernels"]


@pytest.mark.parametrize("owner", [Api, client.HttpClient])
def test_a_reply_may_take_30_seconds_by_default(owner):
    assert inspect.signature(owner).parameters["timeout"].default == 30


def test_a_hanging_api_is_given_up_whatever_the_retries(connect, stand_in, clock, monkeypatch):
    def hang(_transport, request):
        paths.append(request.url.path)
        clock.now += 30
        raise httpx.ReadTimeout("timed out")

    api, paths = connect(retries=99), []
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", hang)
    with pytest.raises(OutageError, match="timed out"):
        api.get("/kernels/1", "kernel")
    assert paths == ["/api/kernels/1", "/api/kernels/1", "/api/kernels"]


@pytest.mark.parametrize(
    ("dates", "ages", "date", "age"),
    [
        (["Tue, 01 Sep 2026 12:00:05 +0200"], ["-1"], datetime(2026, 9, 1, 10, 0, 5), 0),
        (["Tue, 01 Sep 2026 12:00:05 +0200", DATED[1]], ["7200", "0"], datetime(2026, 9, 1, 10, 0, 5), 7200),
        ([], ["7200, 0"], None, 7200),
        (["today"], ["9" * 5000], None, 0),
    ],
)
def test_the_first_date_and_the_first_age_count(dates, ages, date, age):
    headers = httpx.Headers([*(("date", text) for text in dates), *(("age", text) for text in ages)])
    assert (served_at(headers), age_seconds(headers)) == (date, age)


def test_a_reply_tells_its_date_and_age(connect, stand_in):
    api, headers = connect(), {"date": "Tue, 01 Sep 2026 12:00:05 GMT", "age": "90, 0"}
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers=headers)
    reply, _ = api.get("/kernels", "kernels")
    assert (reply.served_at, reply.age_s) == (datetime(2026, 9, 1, 12, 0, 5), 90)


class TestExpiringToken:
    @pytest.fixture
    def api(self, signed_in):
        return signed_in

    @pytest.mark.parametrize("status", [401, 403])
    def test_public_reads_go_on_without_it(self, api, stand_in, status):
        stand_in.intercept = lambda r: Reply.of({"detail": "Expired"}, status) if "authorization" in r.headers else None
        with api.signed_in():
            assert all(isinstance(error, RefusedError) for error in read_concurrently(api, 12))
        assert f"HTTP {status}" in api.token_failure
        stand_in.requests.clear()
        assert not api.get("/kernels", "kernels")[0].is_signed_in
        assert ["authorization" in request.headers for request in stand_in.requests] == [False]

    def test_cases_are_not_asked_for_without_it(self, api, stand_in, upstream):
        upstream.tokens.clear()
        stand_in.requests.clear()
        for submission_id in (1, 2):
            with pytest.raises(RefusedError):
                api.get(f"/submissions/{submission_id}", "submission")
        assert api.token_failure == "GET /submissions/1: HTTP 401 Unauthorized"
        assert [request.path for request in stand_in.requests] == ["/submissions/1", "/me"]

    def test_one_refused_url_does_not_end_it(self, api, stand_in):
        stand_in.intercept = lambda request: Reply(403) if request.path == "/kernels/1" else None
        with api.signed_in():
            with pytest.raises(RefusedError):
                api.get("/kernels/1", "kernel")
            assert api.token_failure is None
            assert api.get("/kernels/2", "kernel")[0].is_signed_in


def test_the_rate_covers_all_connections_retries_and_redirects(cli, stand_in, clock):
    def disturb(request):
        if request.path == "/kernels/1":
            return None if request.query else Reply(302, {"location": "/api/kernels/1?moved=yes"})
        return Reply(500) if len(stand_in.requests) == 10 else None

    times = at_clock(stand_in, clock, disturb)
    [summary] = fetch(cli, "ingest", "--rate", "25", "--format", "json").rows
    assert summary["requests"] == len(times)
    assert min(b - a for a, b in pairwise(times)) >= 1 / 25
    assert {request.headers["user-agent"].split()[0] for request in stand_in.requests} == {
        f"sol-execbench-pipeline/{__version__}"
    }


def test_a_redirect_loop_ends(connect, stand_in):
    api = connect()
    stand_in.intercept = lambda request: Reply(302, {"location": "/api/kernels/1"})
    with pytest.raises(RequestError, match="redirects"):
        api.get("/kernels/1", "kernel")


def test_a_request_that_leaves_late_does_not_crowd_the_next_one(stand_in, connect, clock, monkeypatch):
    api, times = connect(rate=4), at_clock(stand_in, clock, lambda request: None)
    send, delays = httpx.HTTPTransport.handle_request, [0.2]

    def send_late_once(*arguments):
        clock.now += delays.pop() if delays else 0
        return send(*arguments)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send_late_once)
    for _ in range(2):
        api.get("/kernels", "kernels")
    assert times[1] - times[0] >= 1 / 4
