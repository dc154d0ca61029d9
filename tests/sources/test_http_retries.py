"""Retries, pauses, pacing and limits, over real sockets. Times are only ever held to lower bounds."""

import gzip
import inspect
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from email.utils import formatdate
from itertools import pairwise

import httpx
import pytest
import tenacity

from pipeline.demo.server import Reply
from schemas.limits import MAX_REPLY_BYTES
from schemas.version import __version__
from sources.http import client, pacing
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench.api import Api

TRANSIENT = {
    **{str(status): lambda good, status=status: Reply(status) for status in (408, 429, 500, 502, 503, 504)},
    "timeout": lambda good: replace(good, stall_s=30),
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
def connect(cli, stand_in):
    """Gives a client that has had its first answer."""
    with ExitStack() as stack:

        def make(rate=0, retries=2, timeout=30):
            api = Api(cli.env["PIPELINE_BASE_URL"], rate, retries, lambda location: None, timeout)
            stack.enter_context(closing(api.http))
            api.get("/kernels", "kernels")
            stand_in.requests.clear()
            return api

        yield make


@pytest.mark.parametrize("fault", TRANSIENT)
def test_a_transient_fault_is_retried(connect, stand_in, fault):
    api = connect(timeout=1 if fault == "timeout" else 30)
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


def test_one_failing_url_is_no_outage_and_is_retried_ever_more_slowly(connect, stand_in):
    api = connect(retries=3)
    stand_in.intercept = lambda request: Reply(500) if request.path == "/kernels/1" else None
    with pytest.raises(RequestError, match="HTTP 500"):
        api.get("/kernels/1", "kernel")
    gaps = [b - a for a, b in pairwise(r.at for r in stand_in.requests if r.path == "/kernels/1")]
    assert all(gap >= least for gap, least in zip(gaps, (0.1, 0.2, 0.4), strict=True))
    assert api.get("/kernels/2", "kernel")[1]["id"] == 2


def test_waits_have_jitter():
    state = tenacity.RetryCallState(tenacity.Retrying(), None, (), {})
    assert len({client._BACKOFF(state) for _ in range(20)}) > 10


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"retry-after": "1"},
        lambda: {"retry-after": formatdate(time.time() + 2, usegmt=True)},
        lambda: {"retry-after": formatdate(1e9 + 1, usegmt=True), "date": formatdate(1e9, usegmt=True)},
        lambda: {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"},
        lambda: {"ratelimit": "limit=100, remaining=0, reset=1"},
        lambda: {"ratelimit": '"day";r=50;t=9999, "burst";r=0;t=1'},
    ],
    ids=["seconds", "date", "date on a wrong clock", "read limit", "combined", "policies"],
)
def test_a_pause_holds_every_connection(connect, stand_in, headers):
    api = connect(rate=4)  # So that the refusal is back before the next request is due.
    stand_in.intercept = lambda request: Reply(503, headers()) if len(stand_in.requests) == 1 else None
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda key: api.get(f"/kernels/{key}", "kernel"), (1, 2)))
    refused, *others = stand_in.requests
    assert len(others) == 2
    assert min(request.at for request in others) - refused.at >= 0.95


@pytest.mark.parametrize("text", ["soon", "-5", "nan", "", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_a_senseless_retry_after_is_an_ordinary_retry(connect, stand_in, text):
    api = connect()
    stand_in.intercept = lambda request: Reply(503, {"retry-after": text}) if len(stand_in.requests) == 1 else None
    assert api.get("/kernels/1", "kernel")[1]["id"] == 1


def test_a_long_pause_ends_the_job_without_another_request(connect, stand_in):
    api = connect()
    stand_in.intercept = lambda request: Reply(429, {"retry-after": "3600"})
    for key in (1, 2):
        with pytest.raises(OutageError, match="pause of 3600 s"):
            api.get(f"/kernels/{key}", "kernel")
    assert len(stand_in.requests) == 1


def test_pauses_without_a_good_reply_add_up(connect, stand_in, monkeypatch):
    api = connect(retries=9)
    monkeypatch.setattr(pacing, "_LONGEST_PAUSE_SECONDS", 0.5)
    stand_in.intercept = lambda request: Reply(503, {"retry-after": "0.3"})
    with pytest.raises(OutageError, match="asks for a pause"):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == 2


def read_concurrently(api, count):
    """What each of so many reads raised, over six connections."""
    with ThreadPoolExecutor(6) as pool:
        return [read.exception() for read in [pool.submit(api.get, "/kernels/1", "kernel") for _ in range(count)]]


@pytest.fixture
def tenfold_speed(monkeypatch):
    for name in ("_FIRST_BACKOFF_SECONDS", "_LONGEST_BACKOFF_SECONDS", "_LONGEST_FIRST_PAUSE_SECONDS"):
        monkeypatch.setattr(pacing, name, getattr(pacing, name) / 10)
    monkeypatch.setattr(client, "_BACKOFF", tenacity.wait_none())


@pytest.mark.parametrize(("rate", "reads"), [(0, 12), (80, 12), (0, 1)])
def test_all_connections_outwait_a_limit_that_names_no_pause(connect, stand_in, tenfold_speed, rate, reads):
    api, ends_at = connect(rate=rate, retries=0), time.monotonic() + 2
    stand_in.intercept = lambda request: Reply(429) if request.at < ends_at else None
    assert read_concurrently(api, reads) == [None] * reads
    assert 0 < len(stand_in.requests) - reads <= 10


def test_a_limit_that_never_ends_is_an_outage(connect, stand_in, tenfold_speed, monkeypatch):
    api = connect()
    monkeypatch.setattr(pacing, "_LONGEST_PAUSE_SECONDS", 1)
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


def test_refusals_of_submissions_or_of_one_board_are_no_block(connect, stand_in):
    api = connect()
    stand_in.intercept = lambda request: None if request.path == "/kernels" else Reply.of({"detail": "No"}, 403)
    for path, kind in [("/submissions/1", "submission")] * 20 + [("/leaderboard/kernel/1/B200", "kernel board")]:
        with pytest.raises(RefusedError):
            api.get(path, kind)
    assert api.get("/kernels", "kernels")[1]["kernels"]


@pytest.mark.parametrize("owner", [Api, client.HttpClient])
def test_a_reply_may_take_30_seconds_by_default(owner):
    assert inspect.signature(owner).parameters["timeout"].default == 30


def test_a_hanging_api_is_given_up_whatever_the_retries(connect, stand_in, monkeypatch):
    api = connect(retries=99, timeout=0.5)
    for name in ("_PATIENCE_SECONDS", "_PROBE_PATIENCE_SECONDS"):
        monkeypatch.setattr(client, name, 0.4)
    stand_in.intercept = lambda request: Reply(stall_s=99)
    with pytest.raises(OutageError, match="timed out"):
        api.get("/kernels/1", "kernel")
    assert [request.path for request in stand_in.requests] == ["/kernels/1", "/kernels/1", "/kernels"]


@pytest.mark.parametrize(
    ("headers", "served_at", "age_s"),
    [
        ({"date": "Tue, 01 Sep 2026 12:00:05 GMT", "age": "90"}, datetime(2026, 9, 1, 12, 0, 5), 90),
        ({"date": "Tue, 01 Sep 2026 12:00:05 +0200", "age": "-1"}, datetime(2026, 9, 1, 10, 0, 5), 0),
        ({"date": "today", "age": "9" * 5000}, None, 0),
    ],
)
def test_a_reply_tells_its_date_and_age(connect, stand_in, headers, served_at, age_s):
    api = connect()
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers=headers)
    reply, _ = api.get("/kernels", "kernels")
    assert (reply.served_at, reply.age_s) == (served_at, age_s)


class TestExpiringToken:
    @pytest.fixture
    def api(self, connect, upstream):
        upstream.tokens["synthetic-token"] = 1
        api = connect()
        api.sign_in("synthetic-token")
        assert api.get("/kernels", "kernels")[0].is_signed_in
        return api

    @pytest.mark.parametrize("status", [401, 403])
    def test_public_reads_go_on_without_it(self, api, stand_in, status):
        stand_in.intercept = lambda r: Reply.of({"detail": "Expired"}, status) if "authorization" in r.headers else None
        assert read_concurrently(api, 12) == [None] * 12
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
        with pytest.raises(RefusedError):
            api.get("/kernels/1", "kernel")
        assert api.token_failure is None
        assert api.get("/kernels/2", "kernel")[0].is_signed_in


def test_the_rate_covers_all_connections_retries_and_redirects(cli, stand_in):
    def disturb(request):
        if request.path == "/kernels/1":
            return None if request.query else Reply(302, {"location": "/api/kernels/1?moved=yes"})
        return Reply(500) if len(stand_in.requests) == 10 else None

    stand_in.intercept = disturb
    result = cli("ingest", "--rate", "25")
    requests = stand_in.requests
    assert requests[-1].at - requests[0].at >= (len(requests) - 2) / 25
    assert f"Requests: {len(requests)}." in result.out
    assert {request.headers["user-agent"].split()[0] for request in requests} == {
        f"sol-execbench-pipeline/{__version__}"
    }


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Reply(headers={"content-length": str(MAX_REPLY_BYTES + 1)}), "limit of 32 MiB"),
        (lambda: Reply(200, {"content-encoding": "gzip"}, gzip.compress(b" " * (MAX_REPLY_BYTES + 1))), "of 32 MiB"),
        (lambda: Reply(body=b"[" * 70 + b"]" * 70), "limit of 64 levels"),
    ],
    ids=["declared size", "unpacked size", "depth"],
)
def test_a_reply_past_a_limit_is_refused_without_a_retry(connect, stand_in, make, message):
    api = connect()
    stand_in.intercept = lambda request: make()
    with pytest.raises(RequestError, match=message):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == 1


def test_a_redirect_loop_ends(connect, stand_in):
    api = connect()
    stand_in.intercept = lambda request: Reply(302, {"location": "/api/kernels/1"})
    with pytest.raises(RequestError, match="redirects"):
        api.get("/kernels/1", "kernel")


def test_a_request_that_leaves_late_does_not_crowd_the_next_ones(stand_in, connect, monkeypatch):
    api, rate = connect(rate=4), 4
    api.get("/kernels", "kernels")
    send, delays = httpx.HTTPTransport.handle_request, [0.2]

    def send_late_once(*arguments):
        time.sleep(delays.pop() if delays else 0)
        return send(*arguments)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send_late_once)
    for _ in range(rate + 1):
        api.get("/kernels", "kernels")
    assert stand_in.requests[-1].at - stand_in.requests[1].at > 0.9  # Not 1, so that a slow server cannot fail it.
