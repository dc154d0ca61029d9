"""What programs read of a job: its summary and its last log line."""

from tests.support.cli import CHECKOUT
from tests.support.fetching import fetch
from tests.support.operations import UNAVAILABLE, fill, public_ids
from tests.support.saved import save_snapshot


def summary_of(cli, *arguments, expect=0):
    result = cli(*arguments, "--format", "json", expect=expect)
    [row], last = result.rows, result.logs[-1]
    assert {name: last[name] for name in row} == row
    assert row["command"] == arguments[0]
    return row


def test_every_job_prints_one_row_and_logs_the_same(cli, stand_in, upstream, tmp_path):
    first = summary_of(cli, "ingest")
    assert (first["outcome"], first["is_published"], first["rows_new"]) == ("ok", True, len(public_ids(upstream)))
    assert first["requests"] == len(stand_in.requests) and first["seconds"] > 0
    page = (CHECKOUT / "docs/automation.md").read_text(encoding="utf-8")
    assert [name for name in first if f"`{name}`" not in page] == []

    assert not summary_of(cli, "ingest")["is_published"]
    assert summary_of(cli, "backfill")["requests"]
    assert summary_of(cli, "rebuild")["is_published"]
    other = cli.sibling("other")
    assert summary_of(other, "load", save_snapshot(tmp_path / "saved", upstream))["rows_new"]
    assert "merged" in summary_of(cli, "merge", other.data_dir)["remarks"]
    noted = fetch(cli, "note", public_ids(upstream)[0], "It holds", "--kind", "reproduced")
    assert noted.logs[-1]["command"] == "note"


def test_a_job_that_fails_wholly_or_in_part_says_so(cli, stand_in):
    fill(cli, stand_in)
    stand_in.intercept = lambda request: UNAVAILABLE if request.path == "/kernels/2" else None
    partial = summary_of(cli, "ingest", "--full", expect=3)
    assert (partial["outcome"], partial["failures"]) == ("partial", 1)
    stand_in.intercept = lambda request: UNAVAILABLE
    failed = summary_of(cli, "ingest", expect=1)
    assert (failed["outcome"], failed["is_published"]) == ("failed", False)
    assert "503" in failed["message"]
