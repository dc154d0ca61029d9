"""Upstream changes that would spoil the data in silence."""

import json
import re
from datetime import datetime

import pytest

from pipeline.demo.server import Reply
from tests.support.fetching import assert_replays, fetch, unpublished
from tests.support.operations import assert_mirrors, data_of, fill, later, release_of
from tests.support.saved import page, save


def rewritten(stand_in, request, path, key, change):
    """The reply with `change(rows)` for the list under `key`. None unless the request's path begins with `path`."""
    data = json.loads(stand_in.answer(request).body).get("data", {})
    if request.path.startswith(path) and key in data:
        return Reply.of({"data": data | {key: change(data[key])}})
    return None


def rewrite(stand_in, path, key, change):
    stand_in.intercept = lambda request: rewritten(stand_in, request, path, key, change)


def kernel_of(request):
    """The id of the kernel that the request is about, or 0 if there is none."""
    in_path = re.search(r"/kernels?/(\d+)", request.path)
    return int(in_path[1] if in_path else request.query.get("kernel_id", 0))


def without(field):
    return lambda rows: [{key: value for key, value in row.items() if key != field} for row in rows]


def setting(field, value):
    return lambda rows: [row | {field: value} for row in rows]


def ranks(cli):
    return data_of(cli, "leaderboard", "submission_history", "cases")


# By the field that has changed: the path of the replies, the key in them, and the change to its value.
DRIFTS = {
    "username": ("/submissions", "submissions", without("username")),
    "sol_score": ("/submissions", "submissions", setting("sol_score", {"value": 0.5})),
    "evaluation_stack_version": ("/submissions", "submissions", setting("evaluation_stack_version", None)),
    "is_correct": ("/submissions", "submissions", setting("is_correct", None)),
    "is_disqualified": ("/submissions", "submissions", without("is_disqualified")),
    "submission_mode": ("/submissions", "submissions", without("submission_mode")),
    "board.username": ("/leaderboard/kernel", "rankings", without("username")),
    "board.evaluation_stack_version": ("/leaderboard/kernel", "evaluation_stack_version", lambda stack: None),
    "sol_ms": ("/kernels/", "workloads", without("sol_ms")),
    "submission_count": ("/kernels", "kernels", without("submission_count")),
}


@pytest.mark.slow
@pytest.mark.parametrize("field", DRIFTS)
def test_the_monitor_names_the_field_while_it_drifts(cli, stand_in, field):
    fill(cli, stand_in)
    rewrite(stand_in, *DRIFTS[field])
    fetch(cli, "ingest", "--full", expect=3)
    with later(minutes=15):
        fetch(cli, "ingest", expect=3)
        assert field.removeprefix("board.") in cli("status", "--max-age", "2h", expect=1).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "fields",
    [
        ["username", "sol_score", "evaluation_stack_version", "is_correct"],
        ["is_disqualified", "submission_mode", "board.evaluation_stack_version", "sol_ms"],
        ["board.username"],
        ["submission_count"],
    ],
    ids=", ".join,
)
def test_drift_spoils_no_data_and_the_monitor_recovers_when_it_ends(cli, stand_in, upstream, fields):
    """The four kernels share out the fields, so that one build shows the effect of several."""

    def drifting(request):
        field = fields[kernel_of(request) % len(fields)]
        return rewritten(stand_in, request, *DRIFTS[field])

    fill(cli, stand_in)
    before = ranks(cli)
    stand_in.intercept = drifting
    said = " ".join(line["event"] for line in cli("ingest", "--full", expect=3).notices)
    assert all(field.removeprefix("board.") in said for field in fields), said
    with later(minutes=15):
        assert cli("ingest", expect=3).out.startswith("No news")
        cli("status", "--max-age", "2h", expect=1)
    if fields != ["board.username"]:  # A board whose rows are all quarantined states no rank.
        assert ranks(cli) == before

    stand_in.intercept = None
    with later(minutes=30):
        cli("ingest")
        cli("status", "--max-age", "2h")
    assert_mirrors(cli, upstream)
    assert ranks(cli) == before


def test_a_null_in_a_few_rows_is_no_drift(cli, stand_in, upstream):
    fill(cli, stand_in)
    row = upstream.submit(1, 1, worker_id=None)
    cli("ingest")
    assert cli.query("select worker from submissions where submission_id = ?", row["id"]) == [(None,)]


def test_loading_a_row_of_an_unknown_type_says_that_it_is_not_ranked(cli, upstream, tmp_path):
    row = upstream.submit(1, 2, speedup=3, type="bundle", submission_mode="private")
    assert "unknown type 'bundle'" in cli("load", save(tmp_path / "page.json", page([row]))).err
    assert "unknown type" in cli("show", row["id"], "--manifest", expect=1).err


@pytest.mark.slow
def test_a_row_without_a_mode_is_not_shared(cli, stand_in, upstream, tmp_path):
    cli.env["SOL_EXECBENCH_TOKEN"], upstream.tokens["synthetic-token"] = "synthetic-token", 2
    secret = upstream.submit(1, 2, speedup=3, submission_mode="private", worker_id="synthetic-secret")
    strip = without("submission_mode")
    rewrite(stand_in, "/submissions", "submissions", lambda rows: [strip([r])[0] if r == secret else r for r in rows])
    fetch(cli, "ingest")
    saved = save(tmp_path / "page.json", page(strip([secret | {"id": 9000}])))
    assert "count as private" in fetch(cli, "load", saved).err
    rewrite(stand_in, "/submissions", "submissions", strip)
    cli("ingest", "--full", expect=3)

    assert_mirrors(cli, upstream)
    cli("export", "--out", tmp_path / "export", "--format", "csv")
    exported = b"".join(path.read_bytes() for path in (tmp_path / "export").rglob("*.csv"))
    assert b"synthetic-01" in exported and b"synthetic-secret" not in exported


class TestABoardThatIsCutShort:
    @pytest.fixture
    def entries(self, cli, stand_in, upstream):
        entries = [upstream.submit(1, 100 + n, datetime(2026, 11, 22, 0, n), speedup=1 + n / 50) for n in range(20)]
        fill(cli, stand_in)
        return entries

    def cut(self, stand_in, size):
        def top(rows):
            return [row for row in rows if (row["rank"] or 0) <= size]

        rewrite(stand_in, "/leaderboard/kernel/1/", "rankings", top)

    @pytest.mark.slow
    @pytest.mark.parametrize("lost", [1, 15])
    def test_is_on_hold_until_it_recovers(self, cli, stand_in, upstream, entries, lost):
        ranks = "select * exclude (is_complete) from leaderboard order by all"
        before = cli.query(ranks)
        self.cut(stand_in, len(upstream.ranking(1, "B200", "v1.1")) - lost)
        assert "a board is on hold" in fetch(cli, "ingest", "--full").err
        with later(hours=3):
            cli("ingest")
            assert "on kernel 1" in cli("status", "--max-age", "2h", expect=1).err
        assert cli.query(ranks) == before
        assert cli.query("select distinct incomplete_reason from coverage where not is_complete") == [("unconfirmed",)]
        stand_in.intercept = None
        with later(hours=4), unpublished():
            cli("ingest")
            cli("status", "--max-age", "2h")
        self.cut(stand_in, 12)
        with later(hours=30):  # A second cut has a day of its own.
            cli("ingest")
        assert cli.query(ranks) == before

    @pytest.mark.slow
    @pytest.mark.parametrize(("window", "expected"), [(1, (12, True)), (None, (24, False))])
    def test_is_accepted_after_a_day_unless_the_listing_has_the_rows(
        self, cli, stand_in, upstream, entries, window, expected
    ):
        upstream.window = window
        upstream.submit(1, 1, status="FAILED")
        self.cut(stand_in, 12)
        fetch(cli, "ingest", "--full")
        with later(hours=25):
            cli("ingest")
        size = "select entrant_count, is_complete from coverage where definition like '001%' and stack_version = 'v1.1'"
        assert cli.query(size) == [expected]
        assert_replays(cli)

    def test_is_on_hold_even_if_every_score_has_just_been_lowered(self, cli, stand_in, upstream, entries):
        for row in upstream.rows[1]:
            row["sol_score"] = row["sol_score"] and round(row["sol_score"] / 2, 6)
        self.cut(stand_in, len(upstream.ranking(1, "B200", "v1.1")) - 1)
        assert "a board is on hold" in fetch(cli, "ingest", "--full").err

    def test_is_accepted_at_once_if_the_listing_confirms_it(self, cli, upstream, entries):
        for row in entries[:8]:
            upstream.disqualify(row)
        for row in entries[8:15]:
            upstream.rows[1].remove(row)
        assert "a board is on hold" not in cli("ingest", "--full").err
        assert_mirrors(cli, upstream)


@pytest.mark.slow
def test_one_id_on_two_kernels_is_quarantined_once_and_a_move_is_followed(cli, stand_in, upstream):
    first = upstream.submit(1, 7, speedup=3)
    fetch(cli, "ingest")
    upstream.submit(2, 8, speedup=3, id=first["id"])
    cli("ingest", expect=3)
    assert_mirrors(cli, upstream)
    assert cli.query("select submission_id from quarantine") == [(first["id"],)]
    release = release_of(cli)
    cli("ingest", "--full")
    assert release_of(cli) == release

    upstream.rows[1].remove(first)
    fetch(cli, "ingest", "--full")
    cli("ingest", "--full")
    assert cli.value("select user_id from submissions where submission_id = ?", first["id"]) == 8
    assert_mirrors(cli, upstream)


def test_the_fields_that_clients_know_are_no_drift_and_source_code_is_not_kept(cli, upstream, tmp_path):
    known = "started_at result_available_at run_log profiling_results aggregate_sol_score kernel_submissions review_by"
    kernel = upstream.kernels[1] | {"scoring_baseline": "def secret(): ..."}
    replies = [page([upstream.rows[1][0] | dict.fromkeys(known.split())]), kernel, kernel | {"id": -1}]
    cli("load", *(save(tmp_path / f"{index}.json", data) for index, data in enumerate(replies)), expect=3)
    assert cli.query("from drift") == []
    assert cli.query("select contains(raw, 'secret') from quarantine") == [(False,)]
