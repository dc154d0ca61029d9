"""Each check against a stand-in that breaks one assumption. Those that need a build are in test_doctor.py."""

import errno
import json
import os
import socket
from collections import namedtuple
from dataclasses import replace
from unittest import mock

import pytest

from pipeline.config.settings import Network
from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from pipeline.doctor.content import check_fields, check_ranks
from pipeline.doctor.directory import check_data_directory
from pipeline.doctor.run import examine
from pipeline.queries.connection import reading
from tests.support.operations import edited
from warehouse.archive.layout import DataDir

TOKEN = "synthetic-token"


@pytest.fixture
def upstream():
    """Each kernel has about two pages of rows."""
    return generate(seed=1, kernels=4, users=8, submissions=400)


@pytest.fixture
def ask(cli, stand_in, clock):
    """Runs all but the checks that need a warehouse of the sample."""

    def run(**settings):
        network = Network(**{"base_url": cli.env["PIPELINE_BASE_URL"], "rate": 0} | settings)
        with mock.patch("pipeline.doctor.run._ingested", return_value={}):
            examination = examine(DataDir(cli.data_dir), network)
        assert len(stand_in.requests) <= 25
        return examination

    return run


def says(verdict, result, words):
    return verdict.result == result and words in verdict.detail


def asking_with(stand_in, change):
    """The stand-in answers as if the query were `change(query)`."""
    stand_in.intercept = lambda request: stand_in.answer(replace(request, query=change(request.query)))


def without(name):
    return lambda query: {key: value for key, value in query.items() if key != name}


@pytest.mark.parametrize(
    ("limits", "date_filter"),
    [
        ({"window": 50}, ("warning", "serves nothing older")),
        ({"cap": 50}, ("ok", "serves older rows")),
        ({"cap": 50, "has_true_total": True}, ("ok", "serves older rows")),
    ],
)
def test_a_listing_that_ends_after_one_page(ask, upstream, limits, date_filter):
    vars(upstream).update(limits)
    verdicts = ask().verdicts
    assert says(verdicts["listing limit"], "warning", f"lists 50 of its {max(map(len, upstream.rows.values()))} ")
    assert "at most 200 of the site's 400 (50%)" in verdicts["listing limit"].detail
    assert says(verdicts["date filter"], *date_filter)


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ({}, ("ok", "No limit was met")),
        ({"window": 20}, ("warning", "at most 80 of the site's 400")),
        ({"cap": 70}, ("warning", "at most 280 of the site's 400")),
        ({"cap": 70, "has_true_total": True}, ("fault", "An ingest would fail")),
    ],
)
def test_a_listing_with_no_limit_or_another(ask, upstream, limits, verdict):
    vars(upstream).update(limits)
    assert says(ask().verdicts["listing limit"], *verdict)


def test_an_ignored_offset_is_a_fault(ask, stand_in):
    asking_with(stand_in, without("offset"))
    assert says(ask().verdicts["listing limit"], "fault", "An ingest would fail")


@pytest.mark.parametrize("limits", [{}, {"cap": 50}, {"window": 20}])
def test_an_ignored_date_filter(ask, stand_in, upstream, limits):
    vars(upstream).update(limits)
    asking_with(stand_in, without("submitted_before_utc"))
    assert says(ask().verdicts["date filter"], "warning", "ignores its date filter")


def test_a_refused_date_filter(ask, stand_in):
    stand_in.intercept = lambda request: Reply(401) if "submitted_before_utc" in request.query else None
    verdicts = ask().verdicts
    assert says(verdicts["date filter"], "warning", "refuses its date filter (HTTP 401)")
    assert verdicts["connection"].result == "ok"


@pytest.mark.parametrize("kernels", [0, 2])
def test_an_empty_site_proves_nothing(ask, stand_in, kernels):
    stand_in.upstream = generate(kernels=kernels, submissions=0)
    assert ask().verdicts["date filter"].result == "unknown"


@pytest.mark.parametrize(
    ("headers", "result", "words"),
    [
        ({}, "ok", "Read limits: none stated. ETags: none. Cache: none seen."),
        ({"etag": '"1"', "x-ratelimit-limit": "600", "age": "5"}, "ok", "x-ratelimit-limit 600. ETags: sent"),
        ({"age": "7200"}, "warning", "Cache: one is in the way. A reply was 2:00:00 old"),
    ],
)
def test_limits_etags_and_caches_are_reported(ask, stand_in, headers, result, words):
    stand_in.intercept = lambda request: replace(stand_in.answer(request), headers=headers)
    assert says(ask().verdicts["connection"], result, words)


@pytest.mark.parametrize(
    ("reply", "words"),
    [(Reply(429), "lower --rate"), (Reply(502), "1 attempt failed"), (Reply(reset=True), "1 attempt failed")],
)
def test_an_attempt_that_failed_is_a_warning(ask, stand_in, reply, words):
    stand_in.intercept = lambda request: reply if len(stand_in.requests) == 2 else None
    assert says(ask().verdicts["connection"], "warning", words)


def test_redirects_and_retries_count_towards_the_25_requests(ask, stand_in, upstream):
    def redirect(request):
        query = "&".join(f"{name}={value}" for name, value in (request.query | {"moved": 1}).items())
        return None if "moved" in request.query else Reply(302, {"location": f"/api{request.path}?{query}"})

    stand_in.intercept, upstream.tokens[TOKEN] = redirect, 1
    assert says(ask(token=TOKEN).verdicts["connection"], "warning", "11 redirects")
    assert len(stand_in.requests) == 25
    stand_in.requests.clear()
    stand_in.intercept = lambda request: None if request.path == "/kernels" else Reply(500)
    assert says(ask(retries=99).verdicts["connection"], "fault", "HTTP 500")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(403, body=b"<html>Access denied</html>"), "block page"),
        (Reply(body=b"<html>Sign in</html>"), "HTML page"),
    ],
)
def test_a_page_in_place_of_the_api(ask, stand_in, reply, words):
    stand_in.intercept = lambda request: reply
    verdicts = ask().verdicts
    assert says(verdicts["connection"], "fault", words)
    assert {verdicts[name].result for name in ("clock", "fields", "listing limit", "ranks")} == {"unknown"}


def test_a_failed_lookup_is_named(ask):
    with mock.patch("socket.getaddrinfo", side_effect=socket.gaierror(socket.EAI_NONAME, "Unknown name")):
        assert says(ask().verdicts["connection"], "fault", "DNS")


@pytest.mark.parametrize("scheme", ["http", "socks"])
def test_a_dead_or_unusable_proxy_is_named(ask, dead_url, monkeypatch, scheme):
    monkeypatch.setattr("sources.http.proxies.is_loopback", lambda url: False)
    with mock.patch.dict(os.environ, {"HTTP_PROXY": dead_url.replace("http", scheme)}, clear=True):
        assert says(ask().verdicts["connection"], "fault", "proxy in HTTP_PROXY")


@pytest.mark.parametrize(
    ("path", "field", "words"),
    [
        ("/kernels", "kernels", "it has the fields ['renamed']"),
        ("/kernels/", "workloads", "not the expected reply (kernel)"),
        ("/kernels/", "sol_ms", "Workload.sol_ms is missing"),
        ("/submissions", "total", "no valid `total`"),
        ("/submissions", "sol_score", "Submission.sol_score is missing"),
        ("/leaderboard", "rankings", "not the expected reply (kernel board)"),
        ("/leaderboard", "submitted_at", "KernelBoardRow.submitted_at is missing"),
    ],
)
def test_a_renamed_field_is_a_fault_of_the_fields_and_not_of_the_connection(ask, stand_in, path, field, words):
    def rename(request):
        if request.path.startswith(path):
            return Reply(body=stand_in.answer(request).body.replace(f'"{field}"'.encode(), b'"renamed"'))
        return None

    stand_in.intercept = rename
    examination = ask()
    assert says(check_fields(examination.sample, [], None), "fault", words)
    assert examination.verdicts["connection"].result == "ok"


def by_latency(rows):
    rows[1]["latency_ms"] = rows[0]["latency_ms"] / 2
    rows[0]["rank"], rows[1]["rank"] = 2, 1


def tied(first, second):
    def tie(rows):
        rows[0]["submitted_at"], rows[1]["submitted_at"] = f"2026-08-0{first}T00:00:00", f"2026-08-0{second}T00:00:00"
        rows[1]["sol_score"] = rows[0]["sol_score"]

    return tie


@pytest.mark.parametrize(
    ("scope", "change", "verdict"),
    [
        ("kernel", tied(2, 1), ("ok", "gives the published order")),
        ("kernel", tied(1, 1), ("ok", "gives the published order")),
        ("kernel", tied(1, 2), ("fault", "rank 2 belongs above")),
        ("kernel", by_latency, ("fault", "rank 2 belongs above")),
        ("kernel", lambda rows: rows[1].update(rank=1), ("fault", "not 1, 2, 3")),
        ("kernel", lambda rows: rows[1].update(user_id=rows[0]["user_id"]), ("fault", "several places")),
        ("kernel", lambda rows: rows[1].update(latency_ms="slow"), ("ok", "gives the published order")),
        ("kernel", list.clear, ("unknown", "no kernel's board")),
        ("collection", tied(1, 2), ("ok", "gives the published order")),
        ("collection", lambda rows: rows[1].update(sol_score=1.0), ("fault", "rank 2 belongs above")),
    ],
)
def test_another_ranking_rule(ask, stand_in, demo_warehouse, scope, change, verdict):
    def rerank(request):
        if not request.path.startswith(f"/leaderboard/{scope}"):
            return None
        reply = stand_in.answer(request)
        change(rows := [row for row in json.loads(reply.body)["data"]["rankings"] if row["rank"]])
        return edited(reply, rankings=rows)

    stand_in.intercept = rerank
    with reading(DataDir(demo_warehouse.data_dir)) as warehouse:  # Only its macro is used.
        assert says(check_ranks(ask().sample, warehouse), *verdict)


class TestToken:
    def test_only_its_own_check_sends_it(self, ask, stand_in, upstream):
        upstream.tokens[TOKEN] = 3
        assert says(ask(token=TOKEN).verdicts["token"], "ok", "synthetic-03 (id 3). Per-case results come")
        signed_in = [request.path for request in stand_in.requests if "authorization" in request.headers]
        assert [path.rstrip("0123456789") for path in signed_in] == ["/me", "/submissions/"]

    def test_a_private_result_outside_the_sample_is_looked_for(self, ask, upstream):
        upstream.tokens[TOKEN] = 31
        upstream.submit(min(upstream.rows, key=lambda key: len(upstream.rows[key])), 31, submission_mode="private")
        assert says(ask(token=TOKEN).verdicts["token"], "ok", "Per-case results come")

    def test_a_holder_without_results(self, ask, upstream):
        upstream.tokens[TOKEN] = 31
        assert says(ask(token=TOKEN).verdicts["token"], "unknown", "synthetic-31")

    @pytest.mark.parametrize("is_refused", [False, True])
    def test_cases_that_do_not_come(self, ask, stand_in, upstream, is_refused):
        upstream.tokens[TOKEN] = 3
        upstream.timings.clear()
        stand_in.intercept = lambda r: Reply(403) if is_refused and r.path.startswith("/submissions/") else None
        assert says(ask(token=TOKEN).verdicts["token"], "warning", "stay estimates")

    def test_one_that_is_refused(self, ask):
        verdict = ask(token=TOKEN).verdicts["token"]
        assert says(verdict, "fault", "HTTP 401") and TOKEN not in verdict.detail


class TestDataDirectory:
    @pytest.fixture(autouse=True)
    def disk(self, monkeypatch):
        def set_free(megabytes):
            monkeypatch.setattr("shutil.disk_usage", lambda path: namedtuple("Usage", "free")(megabytes * 10**6))

        set_free(50_000)
        return set_free

    def test_one_that_is_missing_is_not_created(self, tmp_path):
        assert says(check_data_directory(DataDir(tmp_path / "a" / "b")), "ok", "will be created, with 50.0 GB free")
        assert list(tmp_path.iterdir()) == []

    def test_one_that_exists_is_not_touched(self, tmp_path):
        (root := tmp_path / "data").mkdir()
        os.utime(root, (0, 0))
        assert says(check_data_directory(DataDir(root)), "ok", "exists")
        assert (root.stat().st_mtime, list(tmp_path.iterdir())) == (0, [root])

    @pytest.mark.filterwarnings("ignore:flock not supported")
    @pytest.mark.parametrize(("call", "words"), [("fcntl.flock", "locks do not"), ("os.symlink", "symlinks do not")])
    def test_a_file_system_without_locks_or_symlinks(self, tmp_path, call, words):
        with mock.patch(call, side_effect=OSError(errno.ENOSYS, "Function not implemented")):
            assert says(check_data_directory(DataDir(tmp_path / "data")), "fault", words)
        assert list(tmp_path.iterdir()) == []

    @pytest.mark.parametrize(("megabytes", "result"), [(100, "fault"), (1000, "warning")])
    def test_little_space(self, tmp_path, disk, megabytes, result):
        disk(megabytes)
        assert check_data_directory(DataDir(tmp_path / "data")).result == result

    def test_a_place_where_no_job_can_run(self, tmp_path):
        (tmp_path / "file").touch()
        assert says(check_data_directory(DataDir(tmp_path / "file" / "data")), "fault", "no folder")
        assert says(check_data_directory(DataDir(tmp_path / "what?")), "fault", "a path with a ?")

    def test_where_nothing_beside_it_can_be_written_only_an_earlier_job_tells(self, tmp_path, monkeypatch):
        (root := tmp_path / "data").mkdir()
        monkeypatch.setattr("pipeline.doctor.directory._is_writable", lambda folder: folder == root)
        assert check_data_directory(DataDir(root)).result == "unknown"
        DataDir(root).warehouse.symlink_to("release")
        assert check_data_directory(DataDir(root)).result == "ok"
