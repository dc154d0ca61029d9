import fcntl
import threading

import pytest

from pipeline.demo.server import Reply
from tests.support.fetching import unpublished
from tests.support.kernelindex import SyntheticRun, export_zst
from tests.support.operations import UNAVAILABLE, fill, later, status_of, stored_ids


def test_before_the_first_job(cli):
    assert set(status_of(cli).values()) == {None, 0}
    assert "pipeline ingest" in cli("status").out
    assert "no ingest or backfill has succeeded" in cli("status", "--max-age", "1h", expect=1).err
    assert not cli.data_dir.exists()


def test_a_tick_without_news_is_fresh_and_a_failed_one_is_not(cli, stand_in):
    fill(cli, stand_in)
    first = status_of(cli)
    with later(hours=3):
        assert "ended 3 h ago" in cli("status", "--max-age", "2h", expect=1).err
        cli("ingest")
        cli("status", "--max-age", "2h")
        quiet = status_of(cli)
    assert quiet["last_success_at"] > first["last_success_at"]
    assert quiet["last_published_at"] == first["last_published_at"]

    stand_in.intercept = lambda request: UNAVAILABLE
    with later(hours=6):
        cli("ingest", "--retries", "0", expect=1)
        rows = cli("status", "--max-age", "2h", "--format", "json", expect=1).rows
    [outcome] = [row for row in rows if row["item"] == "last_outcome"]
    assert outcome["value"] == "failed" and "HTTP 503" in outcome["detail"]


def test_a_kernel_that_keeps_failing_goes_stale_until_it_is_removed(cli, stand_in, upstream):
    stand_in.intercept = lambda request: Reply(403) if request.query.get("kernel_id") == "2" else None
    cli("ingest", expect=3)
    cli("status", "--max-age", "2h")
    with later(hours=3), unpublished():
        cli("ingest", expect=3)
        assert "on kernel 2" in cli("status", "--max-age", "2h", expect=1).err
        del upstream.kernels[2], upstream.rows[2]
        cli("ingest")
        cli("status", "--max-age", "2h")


def test_a_job_that_reads_no_listing_is_not_freshness(cli, stand_in):
    export = Reply(body=export_zst([SyntheticRun(901)]))
    stand_in.intercept = lambda r: export if "exports" in r.path else Reply(401) if r.path == "/submissions" else None
    cli("backfill", "--source", "kernelindex", "--kernelindex-url", cli.env["PIPELINE_BASE_URL"])
    cli("status", "--max-age", "1h", expect=1)
    cli("ingest", expect=3)
    cli("status", "--max-age", "1h", expect=1)


def test_a_load_is_not_freshness_and_its_quarantine_and_drift_are_shown(cli, upstream, tmp_path):
    good, bad = upstream.rows[1][:2]
    page = {"submissions": [good | {"novelty": 1}, bad | {"latency_ms": -1}]}
    (tmp_path / "page.json").write_bytes(Reply.of(page).body)
    cli("load", tmp_path / "page.json", expect=3)
    rows = {row["item"]: row for row in cli("status", "--max-age", "1d", "--format", "json", expect=1).rows}
    values = [rows[item]["value"] for item in ("last_job", "last_outcome", "submissions", "quarantined_rows")]
    assert values == ["load", "partial", 1, 1]
    assert "latency_ms" in rows["quarantined_rows"]["detail"]
    assert (rows["drift_fields"]["value"], rows["drift_fields"]["detail"]) == (1, "Submission.novelty")


@pytest.mark.parametrize("format", ["table", "csv", "markdown"])
def test_formats(cli, stand_in, format):
    fill(cli, stand_in)
    assert "board_only_share" in cli("status", "--format", format).out


def test_a_job_that_starts_while_status_looks_waits_for_it(cli, stand_in):
    fill(cli, stand_in)
    with (cli.data_dir / "job.running").open("rb") as beacon:
        fcntl.flock(beacon, fcntl.LOCK_SH)
        threading.Timer(0.3, fcntl.flock, [beacon, fcntl.LOCK_UN]).start()
        assert cli("ingest").out.startswith("No news.")


def test_the_submissions_held_are_set_against_the_sites_count(cli, stand_in, upstream):
    upstream.window = 15
    cli("ingest")
    rows = {row["item"]: row for row in cli("status", "--format", "json").rows}
    assert (rows["submissions"]["value"], rows["site_submissions"]["value"]) == (
        len(stored_ids(cli)),
        120,
    )
    assert rows["submissions"]["detail"] == f"{len(stored_ids(cli)) / 120:.0%} of the site's 120"
    assert len(stored_ids(cli)) <= 60
