"""The optional token: what it fetches, and where it never goes."""

import io

import pytest
import zstandard

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.totals import totals
from sources.sol_execbench import api
from tests.support.fetching import fetch, unpublished
from tests.support.operations import assert_mirrors, edited, fill, tick

TOKEN, HOLDER = "synthetic-secret-token", 3


@pytest.fixture(autouse=True)
def signed_in(cli, stand_in, upstream):
    fill(cli, stand_in)
    upstream.tokens[TOKEN] = HOLDER
    cli.env["SOL_EXECBENCH_TOKEN"] = TOKEN


def everything_stored(cli):
    def content(path):
        if path.suffix != ".zst":
            return path.read_bytes()
        reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(path.read_bytes()), read_across_frames=True)
        return reader.read()

    return b"".join(content(path) for path in cli.data_dir.rglob("*") if path.is_file()).decode(errors="replace")


def details(requests):
    return sorted(int(r.path.removeprefix("/submissions/")) for r in requests if r.path.startswith("/submissions/"))


def test_the_holders_cases_are_fetched_once_and_score_exactly(cli, stand_in, upstream):
    private = upstream.submit(1, HOLDER, submission_mode="private")
    own = sorted(row["id"] for row in upstream.all_rows() if (row["user_id"], row["status"]) == (HOLDER, "COMPLETED"))
    assert details(tick(cli, stand_in, "--full")) == own
    exact = cli.query(
        """select submission_id from submissions
        where score_method = 'exact' and abs(recomputed_sol_score - published_sol_score) < 2e-5 order by 1"""
    )
    assert [submission_id for (submission_id,) in exact] == own
    assert cli.value("select count(*) from leaderboard where submission_id = ?", private["id"]) == 0
    assert details(tick(cli, stand_in, "--full")) == []

    stored = everything_stored(cli)
    assert "benchmark_results" in stored
    assert TOKEN not in stored and "example.invalid" not in stored and '/me"' not in stored

    del cli.env["SOL_EXECBENCH_TOKEN"]
    assert not any("authorization" in request.headers for request in tick(cli, stand_in, "--full"))
    assert cli.value("select count(*) from submissions where is_withdrawn") == 0


@pytest.mark.parametrize(("has_token", "method"), [(True, "exact"), (False, "estimate")])
def test_a_new_evaluation_is_not_scored_from_the_old_timings(cli, upstream, has_token, method):
    row = upstream.submit(1, HOLDER, speedup=1.5)
    fetch(cli, "ingest")
    upstream.timings[row["id"]] = slower = [2 * ms for ms in upstream.timings[row["id"]]]
    row |= totals(upstream.kernels[1], slower)
    cli.env["SOL_EXECBENCH_TOKEN"] = TOKEN * has_token
    cli("ingest")
    query = "select score_method, recomputed_sol_score from submissions where submission_id = ?"
    assert cli.query(query, row["id"]) == [(method, pytest.approx(row["sol_score"], abs=2e-5 if has_token else 0.01))]


@unpublished()
@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_of_the_cases_is_not_fatal_and_only_backfill_asks_again(cli, stand_in, status):
    stand_in.intercept = lambda request: Reply(status) if request.path.startswith("/submissions/") else None
    assert "refused the cases" in cli("ingest").err
    asked = details(stand_in.requests)
    assert asked and len(set(asked)) == len(asked)
    assert details(tick(cli, stand_in)) == []
    cli("backfill")
    assert set(details(stand_in.requests)) >= set(asked)


@pytest.mark.parametrize("token", ["expired-secret-token", "two\nsecret-lines", "sécret-token"])
def test_an_unusable_token_is_a_warning(cli, stand_in, token):
    cli.env["SOL_EXECBENCH_TOKEN"] = token
    [line] = cli("ingest", "--full").notices
    assert "going on without" in line["event"] and "cret" not in line["event"]
    assert {request.path for request in stand_in.requests if "authorization" in request.headers} <= {"/me"}


def test_it_does_not_follow_a_redirect_to_another_server(cli, stand_in, upstream):
    elsewhere = StandIn(upstream)
    with elsewhere.serving() as url:
        stand_in.intercept = lambda r: Reply(307, {"location": url + r.path}) if r.path.count("/") == 2 else None
        fetch(cli, "ingest", "--full", "--kernel", "1")
    assert elsewhere.requests and not any(TOKEN in str(request) for request in elsewhere.requests)
    assert all(TOKEN in str(request) for request in stand_in.requests if request.path.startswith("/submissions/"))


@pytest.mark.slow
def test_it_goes_only_with_the_requests_that_need_it(cli, stand_in, upstream):
    def signed(requests):
        return [(r.path, r.query.get("kernel_id")) for r in requests if "authorization" in r.headers]

    fetch(cli, "ingest")
    private = upstream.submit(2, HOLDER, submission_mode="private", status="RUNNING")
    assert signed(tick(cli, stand_in)) == [("/me", None), ("/submissions", "2")]
    private["status"] = "FAILED"
    assert signed(tick(cli, stand_in)) == [("/me", None), ("/submissions", "2")]
    assert signed(tick(cli, stand_in)) == [("/me", None)]
    assert cli.query("select status from submissions where is_private") == [("FAILED",)]


def test_it_is_not_sent_over_plain_http_to_another_host(cli, stand_in, monkeypatch):
    monkeypatch.setattr(api, "is_loopback", lambda url: False)  # The stand-in plays the other host.
    assert "only over HTTPS" in cli("ingest").err
    assert not any("authorization" in request.headers for request in stand_in.requests)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://127.0.0.1", True),
        ("http://[::1]", True),
        ("http://localhost", True),
        ("http://localhost.invalid", False),
    ],
)
def test_what_counts_as_loopback(url, expected):
    assert api.is_loopback(api.parse_url(url)) is expected


def test_it_is_not_sent_with_a_load(cli, stand_in):
    fetch(cli, "load", cli.env["PIPELINE_BASE_URL"] + "/kernels/1")
    assert ["authorization" in request.headers for request in stand_in.requests] == [False]


def test_a_server_that_echoes_it_gets_it_into_no_log_error_or_file(cli, stand_in):
    def echo(request):
        said = request.headers.get("authorization")
        if request.path == "/kernels/1":
            return Reply(200, {"etag": f'"{said}"'}, edited(stand_in.answer(request), description=said).body)
        if request.path == "/kernels/2":
            return Reply.of({"detail": said}, 500)
        if request.path == "/kernels/3":
            return Reply(headers={f"not a header {said}": "x"})
        return Reply(403) if request.path.startswith("/submissions/") else None

    stand_in.intercept = echo
    result = cli("ingest", "--full", expect=3)
    assert len([line for line in result.logs if line["level"] == "error"]) == 2
    assert TOKEN not in result.out + result.err + everything_stored(cli)


@pytest.mark.slow
def test_a_token_that_expires_during_a_job_withdraws_nothing_and_its_cases_are_asked_for_later(cli, stand_in, upstream):
    private = upstream.submit(1, HOLDER, submission_mode="private")
    cli("ingest")
    row = upstream.submit(2, HOLDER, speedup=3)
    stand_in.requests.clear()
    stand_in.intercept = lambda r: Reply(401) if len(stand_in.requests) > 4 and "authorization" in r.headers else None
    [warning] = cli("ingest", "--full").notices
    assert warning["level"] == "warning" and "SOL_EXECBENCH_TOKEN" in warning["event"]
    assert_mirrors(cli, upstream)
    assert cli.value("select is_withdrawn from submissions where submission_id = ?", private["id"]) is False
    stand_in.intercept = None
    with unpublished():
        assert details(tick(cli, stand_in)) == [row["id"]]
