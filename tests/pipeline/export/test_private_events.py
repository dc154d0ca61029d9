"""Every kind of event, about a result that has since been made private and a name that only a private row has had."""

from datetime import datetime
from unittest import mock

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from schemas.logs import FeedEvent
from tests.pipeline.export.public_copies import reusing_public_copies
from tests.pipeline.export.test_privacy import COMMANDS, HOLDER, TOKEN, written_text
from tests.support.fetching import fetch
from warehouse.feed.kinds import KINDS
from warehouse.feed.news import find_news


def news_with_a_private_rename(*arguments):
    """Earlier versions announced a name that was read only in private, and their events stay in the log."""
    news = find_news(*arguments)
    names = {"username": "secret-name", "previous_username": f"synthetic-{HOLDER:02}"}
    news.events.append(FeedEvent(cursor=news.events[-1].cursor + 1, kind="rename", user_id=HOLDER, **names))
    return news


def test_no_kind_of_event_leaves_a_trace_of_what_is_private(cli, tmp_path):
    upstream = generate(kernels=2, users=1, submissions=0)
    newcomer = upstream.kernels.pop(2)
    upstream.tokens[TOKEN] = HOLDER
    upstream.submit(1, 1, datetime(2026, 8, 1), sol_score=0.9)
    upstream.submit(1, HOLDER, datetime(2026, 8, 2), sol_score=0.5)
    upstream.last_id = 7_770_000
    with StandIn(upstream).serving() as url:
        cli.env |= {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": TOKEN}
        disqualified, withdrawn = (upstream.submit(1, HOLDER, sol_score=score) for score in (0.313131, 0.424242))
        cli("ingest")

        upstream.kernels[2] = newcomer
        upstream.kernels[1]["workloads"][0]["sol_ms"] /= 2
        personal_best = upstream.submit(1, HOLDER, sol_score=0.767676, speedup=1.7)
        record = upstream.submit(2, HOLDER, sol_score=0.959595, evaluation_stack_version="v1.2")
        upstream.disqualify(disqualified, reason="secret-reason")
        upstream.rows[1].remove(withdrawn)
        upstream.submit(1, 1, status="FAILED")
        cli("ingest", "--full")

        # The board shows new figures for one of them before it goes, so its events have an older score than its row.
        personal_best |= {"sol_score": 0.787878, "latency_ms": round(personal_best["latency_ms"] * 0.9, 6)}
        fetch(cli, "ingest", "--full")
        upstream.rows[1].append(withdrawn)
        secret = [disqualified, withdrawn, personal_best, record]
        for row in secret:
            row |= {"submission_mode": "private", "username": "secret-name"}
        upstream.submit(1, 1, sol_score=0.95)
        upstream.submit(2, 1, sol_score=0.1, evaluation_stack_version="v1.2")
        upstream.submit(2, HOLDER, submission_mode="private", username="secret-name")
        with mock.patch("pipeline.jobs.feed.find_news", news_with_a_private_rename):
            cli("ingest", "--full")

    assert {kind for (kind,) in cli.query("select kind from facts.feed_events")} == KINDS.keys()
    scores = [0.767676, *(row["sol_score"] for row in secret)]
    markers = [
        "secret-",
        *(str(row["id"]) for row in secret),
        *(f"{score:{places}}" for score in scores for places in ("", ".4f")),
    ]
    own = written_text(cli, tmp_path / "own", "export", "--format", "duckdb", "--include-private")
    assert [marker for marker in markers[:5] if marker not in own] == []
    with reusing_public_copies():
        for command in COMMANDS:
            text = written_text(cli, tmp_path / command[-1], *command)
            assert [marker for marker in markers if marker in text] == [], command
