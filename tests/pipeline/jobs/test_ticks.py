"""What a tick reads, and what it costs."""

import os
import pty
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta

import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from pipeline.demo.upstream import COLLECTION_TAGS
from pipeline.jobs import progress
from schemas.clock import utc_now
from tests.support.fetching import fetch, fetched_ids, unpublished
from tests.support.operations import (
    assert_mirrors,
    fill,
    fully_read,
    later,
    listed,
    public_ids,
    release_of,
    stored_ids,
    tick,
)


def test_request_budgets(cli):
    upstream = generate(seed=2, kernels=12, users=8, submissions=1500)
    server = StandIn(upstream)
    with server.serving() as cli.env["PIPELINE_BASE_URL"]:
        cli("ingest")
        release = release_of(cli)
        assert [request.path for request in tick(cli, server)] == ["/kernels"]
        assert release_of(cli) == release

        for kernel_id in (1, 2, 3):
            upstream.submit(kernel_id, 1, speedup=3)
        requests = tick(cli, server)
    assert len(requests) <= 30
    assert sorted(r.query["kernel_id"] for r in requests if r.path == "/submissions") == ["1", "2", "3"]
    assert stored_ids(cli) == public_ids(upstream)
    assert_mirrors(cli, upstream)


def boards_read(requests, scope):
    """The id and stack of each board that was asked for."""
    asked = [request for request in requests if request.path.startswith(f"/leaderboard/{scope}/")]
    return sorted((int(each.path.split("/")[3]), each.query.get("evaluation_stack_version")) for each in asked)


@pytest.mark.slow
@pytest.mark.parametrize(("withheld_minutes", "most_late"), [((1, 29, 46, 60), 15), ((76, 140, 302, 360), 60)])
def test_a_withheld_row_shows_soon_after_it_appears(cli, stand_in, upstream, withheld_minutes, most_late):
    fetch(cli, "ingest")
    rows = {
        minutes: upstream.submit(kernel_id, 1, speedup=9, submission_mode="private")
        for kernel_id, minutes in enumerate(withheld_minutes, start=1)
    }
    shown_at, listings = {}, 0
    for now in range(0, max(withheld_minutes) + most_late + 1, 15):
        for minutes in (minutes for minutes in rows if minutes <= now):
            rows[minutes]["submission_mode"] = "release"  # The count does not move again.
        with later(minutes=now), unpublished():
            kernels = listed(tick(cli, stand_in))
        listings += len(kernels)
        served = [minutes for minutes, row in rows.items() if minutes <= now and row["kernel_id"] in kernels]
        shown_at = dict.fromkeys(served, now) | shown_at
    assert all(0 <= shown_at[minutes] - minutes <= most_late for minutes in rows), shown_at
    assert listings <= 4 * 12
    assert {row["id"] for row in rows.values()} <= set(fetched_ids(cli))
    with later(hours=7.5):
        tick(cli, stand_in)
    assert_mirrors(cli, upstream)
    with later(hours=9):
        assert [request.path for request in tick(cli, stand_in)] == ["/kernels"]


@pytest.mark.slow
def test_boards_are_read_when_the_listing_gives_reason(cli, stand_in, upstream):
    upstream.submit(2, 1, datetime(2026, 11, 21), speedup=9)
    cli("ingest")

    def boards():
        requests = tick(cli, stand_in)
        assert listed(requests) == {2}
        assert_mirrors(cli, upstream)
        return boards_read(requests, "kernel"), {key for key, _ in boards_read(requests, "collection")}

    [collection] = (key for key in COLLECTION_TAGS if 2 in upstream.members(key))
    upstream.submit(2, 1, speedup=1)
    upstream.submit(2, 2, status="FAILED")
    assert boards() == ([], set())
    best = upstream.submit(2, 1, speedup=10)
    assert boards() == ([(2, "v1.1")], {collection})
    assert boards() == ([], set())
    upstream.disqualify(best)
    assert boards() == ([(2, "v1.0"), (2, "v1.1")], {collection})


@unpublished()
def test_first_sight_is_no_change_but_a_recent_row_is_watched(cli, stand_in, upstream):
    upstream.submit(3, 1, utc_now() - timedelta(hours=5))
    upstream.submit(4, 1, utc_now() + timedelta(days=400))
    cli("ingest")
    with later(hours=1.1):
        assert listed(tick(cli, stand_in)) == {3}
    with later(hours=2.2):
        assert listed(tick(cli, stand_in)) == set()


def test_every_kernel_is_read_in_full_within_max_age(cli, stand_in, upstream):
    fetch(cli, "ingest")
    upstream.disqualify(upstream.rows[1][0])
    upstream.kernels[2]["workloads"][0]["sol_ms"] /= 2
    read = []
    for hour in range(11, 24):
        with later(hours=hour), unpublished() if hour < 23 else nullcontext():
            read.append(fully_read(tick(cli, stand_in)))
    assert sorted(kernel for kernels in read for kernel in kernels) == [1, 2, 3, 4]
    assert max(map(len, read)) == 1
    assert cli.value("select is_disqualified from submissions where submission_id = ?", upstream.rows[1][0]["id"])
    assert cli.value("select count(*) from case_history where valid_to is not null") == 1


@unpublished()
def test_flags_choose_what_is_read(cli, stand_in, upstream):
    cli("ingest")
    assert fully_read(tick(cli, stand_in, "--full")) == {1, 2, 3, 4}
    assert listed(tick(cli, stand_in, "--kernel", "2", "--kernel", upstream.kernels[4]["name"])) == {2, 4}
    assert fully_read(tick(cli, stand_in, "--full", "--kernel", "3")) == {3}
    with later(hours=1):
        assert fully_read(tick(cli, stand_in)) == set()
        assert fully_read(tick(cli, stand_in, "--max-age", "1h")) == {1, 2, 3, 4}
    with later(days=-1):  # The clock was set back.
        assert fully_read(tick(cli, stand_in)) == {1, 2, 3, 4}
    assert "no kernel is called" in cli("ingest", "--kernel", "99", expect=2).err


@unpublished()
def test_news_passed_over_by_kernel_is_read_by_the_next_tick(cli, stand_in, upstream):
    cli("ingest")
    upstream.submit(1, 1)
    assert listed(tick(cli, stand_in, "--kernel", "2")) == {2}
    assert listed(tick(cli, stand_in)) == {1}


@pytest.mark.slow
def test_ticks_without_news_stay_small_whether_or_not_kernels_are_watched(cli, stand_in, upstream):
    for kernel_id in upstream.kernels:
        upstream.submit(kernel_id, 1)
    cli("ingest")

    def size():
        return sum(path.lstat().st_size for path in cli.data_dir.rglob("*"))

    before, release = size(), release_of(cli)
    for index in range(25):
        with later(hours=0 if index < 10 else 8):
            assert listed(tick(cli, stand_in)) == ({1, 2, 3, 4} if index <= 10 else set())
    assert size() - before < 25_000
    assert release_of(cli) == release


def test_a_repeated_fetch_is_news_after_a_file_said_otherwise(cli, stand_in, upstream, tmp_path):
    fill(cli, stand_in)
    fetch(cli, "ingest", "--kernel", "1")
    row = next(row for row in upstream.rows[1] if row["submission_mode"] == "release")
    saved = tmp_path / "row.json"
    saved.write_bytes(Reply.of(row | {"worker_id": "another"}).body)
    cli("load", saved, "--as-of", utc_now().isoformat())
    worker = f"select worker from submissions where submission_id = {row['id']}"
    assert cli.value(worker) == "another"
    cli("ingest", "--kernel", "1")
    assert cli.value(worker) == row["worker_id"]


def test_a_terminal_gets_a_progress_bar(cli, stand_in):
    fill(cli, stand_in)
    cli.env["TERM"] = "xterm"
    ours, theirs = pty.openpty()
    with cli.spawn("backfill", stderr=theirs) as job, os.fdopen(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # How Linux reports the end.
            while chunk := terminal.read(4096):
                shown += chunk
        assert job.stdout.read().startswith("No news.")
    assert all(text in shown for text in (b"Reading kernels", b"4/4", b"left"))


def test_a_log_gets_progress_lines_with_the_time_left(cli, stand_in, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    lines = [line for line in fetch(cli, "backfill").logs if line["event"] == "Reading kernels"]
    assert [(line["done"], line["total"]) for line in lines] == [(1, 4), (2, 4), (3, 4)]
    assert all(line["estimated_seconds_left"] >= 0 for line in lines)
