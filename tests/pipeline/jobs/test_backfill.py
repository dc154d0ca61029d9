import time

import pytest

from tests.support.fetching import facts, fetch, fetched_ids, unpublished
from tests.support.operations import (
    UNAVAILABLE,
    WAIT_SECONDS,
    Gate,
    data_of,
    fill,
    fully_read,
    public_ids,
    status_of,
    stored_ids,
    tick,
)


def test_a_range_of_days_includes_both_and_withdraws_nothing(cli, stand_in, upstream):
    moments = ("05-31T23:59:59.999999", "06-01T00:00:00", "06-30T23:59:59.999999", "07-01T00:00:00")
    edges = [upstream.submit(1, 1, submitted_at=f"2026-{moment}")["id"] for moment in moments]
    fetch(cli, "backfill", "--since", "2026-06-01", "--until", "2026-06-30")
    june = {row["id"] for row in upstream.all_rows() if row["submitted_at"].startswith("2026-06")}
    assert fetched_ids(cli) == sorted(june.intersection(public_ids(upstream)))
    assert set(edges) & june == set(edges[1:3])

    upstream.rows[1] = [row for row in upstream.rows[1] if row["id"] != edges[1]]
    cli("backfill", "--since", "2026-06-01", "--until", "2026-06-30")
    assert cli.value("select count(*) from submissions where is_withdrawn") == 0
    assert fully_read(tick(cli, stand_in)) == {1, 2, 3, 4}  # A range is not a full read.
    assert set(stored_ids(cli)) == {edges[1], *public_ids(upstream)}


def test_wrong_ranges_are_refused(cli):
    assert "is after" in cli("backfill", "--since", "2026-07-02", "--until", "2026-07-01", expect=2).err
    assert "UTC day" in cli("backfill", "--since", "yesterday", expect=2).err


def test_some_kernels(cli, stand_in):
    fetch(cli, "backfill", "--kernel", "2", "--kernel", "3")
    assert facts(cli, "select distinct kernel_id from facts.submissions order by 1") == [(2,), (3,)]


@pytest.mark.slow
def test_a_killed_backfill_resumes_equals_an_ingest_and_then_starts_afresh(cli, stand_in):
    reference = cli.sibling("reference")
    fill(reference, stand_in)
    stand_in.intercept = gate = Gate(lambda request: request.query.get("kernel_id") == "4")
    with cli.spawn("backfill") as job:
        gate.wait()
        log, deadline = cli.data_dir / "archive/reads/0000/0000000000000.jsonl", time.monotonic() + WAIT_SECONDS
        while log.read_text().count('"is_full_read":true') < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        job.kill()
    gate.open()
    assert status_of(cli)["unfinished_backfill"] == "pipeline backfill"

    stand_in.requests.clear()
    assert "3 of 4 kernels are already archived" in cli("backfill").err
    assert fully_read(stand_in.requests) == {4}
    assert data_of(cli) == data_of(reference)
    assert status_of(cli)["unfinished_backfill"] is None

    stand_in.requests.clear()
    assert cli("backfill").out.startswith("No news.")
    assert fully_read(stand_in.requests) == {1, 2, 3, 4}


@pytest.mark.slow
@unpublished()
def test_a_backfill_resumes_after_an_outage_but_another_range_starts_afresh(cli, stand_in):
    fill(cli, stand_in)
    arguments = ("backfill", "--since", "2026-01-01", "--until", "2026-12-01")

    def interrupt():
        def go_down_on_kernel_4(request):
            is_probe = request.path == "/kernels" and len(stand_in.requests) > 1
            return UNAVAILABLE if is_probe or request.path == "/kernels/4" else None

        stand_in.requests.clear()
        stand_in.intercept = go_down_on_kernel_4
        assert "cannot read the API" in cli(*arguments, expect=3).err
        assert status_of(cli)["unfinished_backfill"] == " ".join(("pipeline", *arguments))
        stand_in.intercept = None
        stand_in.requests.clear()

    interrupt()
    cli(*arguments)
    assert fully_read(stand_in.requests) == {4}
    assert any(request.path.startswith("/leaderboard/collection") for request in stand_in.requests)

    interrupt()
    cli("backfill", "--since", "2026-02-01")
    assert fully_read(stand_in.requests) == {1, 2, 3, 4}
