import math
import statistics
from dataclasses import replace
from datetime import datetime

import httpx
import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from schemas.records import Drift, Rejected
from sources.sol_execbench.replies import parse_reply

TOKEN = {"Authorization": "Bearer synthetic-token"}


def day(number):
    return datetime(2026, 8, number)


@pytest.fixture
def upstream():
    upstream = generate(kernels=8, submissions=0)
    upstream.tokens["synthetic-token"] = 1
    return upstream


@pytest.fixture
def stand_in(upstream):
    return StandIn(upstream)


@pytest.fixture
def client(stand_in):
    with stand_in.serving() as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def data(client, path, headers=None, **query):
    return client.get(path, params=query, headers=headers).raise_for_status().json()["data"]


def listed(client, headers=None, **query):
    return [row["id"] for row in data(client, "/submissions", headers, **query)["submissions"]]


def test_a_seed_fixes_the_data():
    assert generate(seed=1, submissions=50) == generate(seed=1, submissions=50) != generate(seed=2, submissions=50)


def test_the_default_data_is_labelled_and_varied():
    upstream = generate()
    rows = list(upstream.all_rows())
    assert len(rows) == 900
    assert all("synthetic" in row["username"] and "synthetic" in row["kernel_name"] for row in rows)
    assert {row["evaluation_stack_version"] for row in rows} == {"v1.0", "v1.1"}
    assert {row["submission_mode"] for row in rows} == {"release", "private"}
    assert {row["is_correct"] for row in rows} == {True, False, None}
    assert any(row["is_disqualified"] for row in rows)
    assert [len(upstream.members(key)) for key in (1, 2, 3, 4)] == [3, 3, 3, 3]
    assert upstream.kernels[4]["workloads"][0]["axes"] == upstream.kernels[4]["workloads"][-2]["axes"]
    scores = [row["sol_score"] for row in sorted(rows, key=lambda row: row["id"]) if row["is_correct"]]
    assert statistics.mean(scores[-100:]) > statistics.mean(scores[:100]) + 0.1


def test_every_reply_parses_cleanly(stand_in, client):
    upstream = stand_in.upstream = replace(generate(), tokens={"synthetic-token": 1})
    upstream.submit(1, 1, status="QUEUED")
    paths = ["/kernels", "/collections", *(f"/submissions?limit=50&offset={offset}" for offset in range(0, 850, 50))]
    paths += [f"/submissions/{row['id']}" for row in upstream.all_rows() if row["user_id"] == 1]
    for kind, keys in (("kernel", upstream.kernels), ("collection", range(1, 5))):
        paths += [path for key in keys for path in (f"/{kind}s/{key}", f"/leaderboard/{kind}/{key}/B200")]
    for path in paths:
        records = parse_reply(client.get(path, headers=TOKEN).json()["data"])
        assert records, path
        assert [record for record in records if isinstance(record, Rejected | Drift)] == []
    assert data(client, "/stats")["total_submissions"] == 901


def test_totals_follow_from_the_timings(upstream, client):
    upstream.kernels[1]["workloads"] = [
        {"axes": {"batch_size": size, "seq_len": 1, "hidden_size": 4096}, "baseline_latency_ms": 4.0, "sol_ms": 1.0}
        for size in (1, 2, 3, 4)
    ]
    row = upstream.submit(1, 1, timings=[0.5, 4.0, 2.0, None])
    assert (row["is_correct"], row["sol_score"], row["fast_1_count"]) == (False, (1 + 0.5 + 0.75) / 4, 2)
    assert (row["latency_ms"], row["avg_speedup"]) == (round(4 ** (1 / 3), 6), round(11 / 3, 4))
    results = data(client, "/submissions/1", TOKEN)["benchmark_results"]
    assert [result["sol_score"] for result in results] == [0, 0.75, 0.5, 1]
    assert results[0]["workload_axes"] == {"batch_size": 4, "seq_len": 1}


def test_paging_and_the_window(upstream, client):
    for minute in range(60):
        upstream.submit(1, 1, day(1).replace(minute=minute))
    assert listed(client, kernel_id=1) == list(range(60, 40, -1))
    assert listed(client, kernel_id=1, limit=500, offset=5) == list(range(55, 5, -1))
    upstream.window = 3
    assert listed(client, kernel_id=1, offset=1) == [59, 58]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"kernel_id": 2}, [3]),
        ({"user_id": 1}, [3, 1]),
        ({"username": "synthetic-02"}, [2]),
        ({"status": "FAILED"}, [2]),
        ({"gpu_type": "H100"}, [3]),
        ({"evaluation_stack_version": "v1.0"}, [1]),
        ({"submitted_from_utc": "2026-08-02", "submitted_before_utc": "2026-08-03T00:00:00Z"}, [2]),
    ],
)
def test_filters(upstream, client, query, expected):
    upstream.submit(1, 1, day(1), evaluation_stack_version="v1.0")
    upstream.submit(1, 2, day(2), status="FAILED")
    upstream.submit(2, 1, day(3), gpu_type="H100")
    assert listed(client, **query) == expected


def test_a_token_reveals_only_its_holders_rows(upstream, client):
    for user_id in (1, 2):
        upstream.submit(1, user_id, submission_mode="private")
    assert (listed(client), listed(client, TOKEN)) == ([], [1])
    assert data(client, "/me", TOKEN)["user"]["id"] == 1
    assert [client.get(path).status_code for path in ("/me", "/submissions/1")] == [401, 401]
    assert [client.get(f"/submissions/{key}", headers=TOKEN).status_code for key in (1, 2, 3)] == [200, 403, 404]


@pytest.mark.parametrize(("path", "status"), [("/nothing", 404), ("/kernels/99", 404), ("/submissions?limit=x", 422)])
def test_errors_have_a_detail(client, path, status):
    reply = client.get(path)
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])


def test_a_board_ranks_each_users_best_eligible_result(upstream, client):
    upstream.submit(1, 1, day(1), speedup=1.5)
    upstream.submit(1, 1, day(2), speedup=1.1)
    upstream.submit(1, 2, day(3), speedup=1.5)
    upstream.disqualify(upstream.submit(1, 3, speedup=2))
    for flaw in ({"submission_mode": "private"}, {"is_correct": False}, {"latency_ms": math.nan}, {"sol_score": "x"}):
        upstream.submit(1, 4, speedup=2, **flaw)
    upstream.rename(2, "synthetic-renamed")
    rankings = data(client, "/leaderboard/kernel/1/B200")["rankings"]
    assert [(row["rank"], row["username"], row.get("submission_id")) for row in rankings] == [
        (None, "SOL Bound", None),
        (1, "synthetic-renamed", 3),
        (2, "synthetic-01", 1),
        (None, "Scoring Baseline", None),
    ]
    assert rankings[1]["avg_speedup"] == pytest.approx(1.5, abs=1e-3)
    upstream.default_stack = "v1.2"
    board = data(client, "/leaderboard/kernel/1/B200")
    assert (board["evaluation_stack_version"], len(board["rankings"])) == ("v1.2", 2)
    assert data(client, "/leaderboard/kernel/1/B200", evaluation_stack_version="v1.1")["rankings"] == rankings


def test_standings_count_a_missing_kernel_as_zero_and_tie_exactly(upstream):
    upstream.submit(1, 1, day(1), sol_score=0.1)
    upstream.submit(5, 1, day(2), sol_score=0.2)
    upstream.submit(1, 2, day(3), sol_score=0.3)
    standings = upstream.standings(1, "B200", "v1.1")
    assert [(row["user_id"], row["sol_score"], row["solved_count"]) for row in standings] == [
        (2, 0.15, 1),
        (1, 0.15, 2),
    ]
    assert upstream.standings(None, "B200", "v1.1")[0]["sol_score"] == 0.3 / 8


def test_requests_are_recorded_and_share_a_connection(stand_in, client):
    replies = [client.get("/submissions", params={"kernel_id": 1}, headers=TOKEN) for _ in range(2)]
    assert replies[0].extensions["network_stream"] is replies[1].extensions["network_stream"]
    first, second = stand_in.requests
    assert (first.path, first.query) == ("/submissions", {"kernel_id": "1"})
    assert first.headers["authorization"] == TOKEN["Authorization"]
    assert first.at < second.at


def test_intercept_replaces_a_reply(stand_in, client):
    busy = Reply(429, {"Retry-After": "7", "Content-Type": "text/html"}, b"<p>")
    stand_in.intercept = lambda request: busy if request.path == "/stats" else None
    reply = client.get("/stats")
    assert (reply.status_code, reply.headers["retry-after"], reply.content) == (429, "7", b"<p>")
    assert reply.headers["content-type"] == "text/html"
    assert client.get("/kernels").is_success


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"stall_s": 600}, httpx.ReadTimeout),
        ({"reset": True}, httpx.ReadError),
        ({"cut_at": 10}, httpx.RemoteProtocolError),
    ],
)
def test_faults(stand_in, client, fault, error):
    stand_in.intercept = lambda request: replace(stand_in.answer(request), **fault)
    with pytest.raises(error):
        client.get("/kernels", timeout=0.1 if "stall_s" in fault else 10)
    stand_in.intercept = None
    assert client.get("/kernels").is_success


def test_a_stopped_server_answers_no_open_connection(stand_in):
    with httpx.Client(trust_env=False) as client:
        with stand_in.serving() as url:
            client.get(url + "/stats")
        with pytest.raises(httpx.TransportError):
            client.get(url + "/stats")
