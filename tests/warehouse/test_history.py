"""The source rewrites its past, and files arrive out of order."""

from datetime import datetime, timedelta

import pytest

from pipeline.demo.server import Reply
from pipeline.demo.synthetic import generate
from schemas.clock import utc_now
from tests.support.fetching import fetch
from tests.support.operations import fill
from tests.support.saved import page, reply, save


@pytest.fixture
def upstream():
    """One kernel, on which users 1, 2 and 3 hold those places."""
    upstream = generate(kernels=1, users=1, submissions=0)
    for day, user in enumerate((3, 2, 1), 1):
        upstream.submit(1, user, datetime(2026, 8, day), sol_score=0.9 - user / 10)
    return upstream


@pytest.fixture
def rows(upstream, cli, stand_in):
    """Each user's row, after a first ingest."""
    fill(cli, stand_in)
    return {row["user_id"]: row for row in upstream.rows[1]}


def places(cli, view="leaderboard"):
    return [user for (user,) in cli.query(f"select user_id from {view} order by rank")]


def announced(cli):
    query = "select user_id, previous_rank, rank, cause from feed where definition is not null order by 1"
    return cli.query(query)


def events(cli, cause):
    return cli.query("select user_id, previous_rank, rank from rank_events where cause = ? order by 1", cause)


def test_a_disqualification_is_a_version_and_an_event_at_its_own_time(cli, upstream, rows):
    upstream.disqualify(rows[1], datetime(2026, 9, 1))
    cli("ingest", "--full")
    assert cli.query(
        "select is_disqualified, valid_to is null from submission_history where user_id = 1 order by version"
    ) == [
        (False, False),
        (True, True),
    ]
    assert (places(cli, "leaderboard_as_of('2026-08-31')"), places(cli)) == ([1, 2, 3], [2, 3])
    assert events(cli, "disqualification") == [(1, 1, None), (2, 2, 1), (3, 3, 2)]
    assert cli.query("select user_id, happened_at from records where held_until is null") == [(2, datetime(2026, 9, 1))]
    assert cli.query("select rows_new, rows_changed from ingest_runs order by started_at") == [(3, 0), (0, 1)]


def test_a_rename_is_a_version_of_the_name_alone(cli, upstream, rows):
    digests = cli.query("select digest from manifests order by 1")
    upstream.rename(1, "synthetic-renamed")
    cli("ingest", "--full")
    assert cli.query("select username, valid_to is null from user_names where user_id = 1 order by valid_from") == [
        ("synthetic-01", False),
        ("synthetic-renamed", True),
    ]
    assert cli.value("select count(*) from submission_history") == 3
    assert cli.query("select digest from manifests order by 1") == digests
    assert "synthetic-01" not in repr([cli.query(f"from {view}") for view in ("leaderboard", "records", "manifests")])


def test_two_names_that_alternate_within_a_job_are_two_versions(cli, upstream, stand_in):
    for day in range(1, 121):  # Three pages, of which the second has the other name.
        row = upstream.submit(1, 1, datetime(2026, 3, 1) + timedelta(days=day), sol_score=0.1)
        row["username"] = "synthetic-old" if 10 < day <= 70 else row["username"]
    cli("ingest")
    names = cli.query("select username, valid_to >= valid_from from user_names where user_id = 1 order by valid_to")
    assert names == [("synthetic-old", True), ("synthetic-01", None)]


def test_a_reversed_removal_is_no_longer_news(cli, upstream, rows):
    query = "select kind from changes where submission_id is not null and kind in ('disqualification', 'withdrawal')"
    before = dict(rows[1])
    upstream.disqualify(rows[1])
    upstream.rows[1].remove(rows[2])
    cli("ingest", "--full")
    assert sorted(cli.query(query)) == [("disqualification",), ("withdrawal",)]
    rows[1] |= before
    upstream.rows[1].append(rows[2])
    cli("ingest", "--full")
    assert cli.query(query) == []


def test_an_old_row_made_public_takes_its_place_in_the_past(cli, upstream, rows):
    upstream.submit(1, 4, datetime(2026, 7, 20), sol_score=0.95)
    cli("ingest", "--full")
    assert places(cli, "leaderboard_as_of('2026-07-21')") == [4]
    assert cli.query("select user_id from records") == [(4,)]


def test_a_moved_bound_is_a_version_of_its_case_and_moves_only_recomputed_scores(cli, upstream, rows):
    query = "select run_digest, recomputed_sol_score from submissions where user_id = 1"
    [before] = cli.query(query)
    upstream.kernels[1]["workloads"][2]["sol_ms"] /= 10
    cli("ingest", "--full")
    assert cli.query("select case_index from case_history where valid_to is not null") == [(2,)]
    [after] = cli.query(query)
    assert after[0] == before[0]
    assert after[1] < before[1]


@pytest.mark.slow
@pytest.mark.parametrize("window", [None, 1], ids=["listed", "known from the board"])
def test_a_rescore_changes_past_boards_too_and_is_an_event(cli, upstream, stand_in, window):
    upstream.window = window
    fill(cli, stand_in)
    upstream.rows[1][0]["sol_score"] = 0.75
    cli("ingest", "--full")
    assert places(cli) == places(cli, "leaderboard_as_of('2026-08-31')") == [1, 3, 2]
    assert events(cli, "rescore") == [(2, 2, 3), (3, 3, 2)]
    assert announced(cli) == [(2, 2, 3, "rescore"), (3, 3, 2, "rescore")]


def test_a_changed_result_gets_a_new_digest_and_the_old_one_still_resolves(cli, upstream, rows):
    rows[1]["latency_ms"] *= 2
    cli("ingest", "--full")
    upstream.kernels[1]["workloads"].pop()
    cli("ingest", "--full")
    runs = cli.query("select digest from manifests where kind = 'BenchmarkRun' and submission_id = ?", rows[1]["id"])
    assert len(runs) == 4
    assert (cli.value("select run_digest from submissions where user_id = 1"),) in runs


def test_a_vanished_row_is_withdrawn_until_it_reappears(cli, upstream, rows):
    upstream.rows[1].remove(rows[2])
    cli("ingest", "--full")
    assert cli.value("select ineligible_reason from submissions where user_id = 2") == "withdrawn"
    assert events(cli, "withdrawal") == [(2, 2, None), (3, 3, 2)]
    assert (places(cli, "leaderboard_as_of('2026-09-01')"), places(cli)) == ([1, 2, 3], [1, 3])

    upstream.rows[1].append(rows[2])
    cli("ingest", "--full")
    assert places(cli) == [1, 2, 3]
    history = cli.query("select is_withdrawn from submission_history where user_id = 2 order by version")
    assert history == [(False,), (True,), (False,)]


def test_quarantined_rows_files_and_date_limited_walks_withdraw_nothing(cli, tmp_path, upstream, rows):
    rows[2]["fast_1_count"] = "many"
    cli("ingest", "--full", expect=3)
    upstream.rows[1].remove(rows[2])
    fetch(cli, "backfill", "--since", "2026-01-01")
    cli("load", save(tmp_path / "page.json", page(upstream.rows[1])), "--as-of", utc_now())
    assert cli.value("select bool_and(is_eligible) from submissions")


def test_a_row_that_slid_out_of_the_listing_stays_and_only_the_board_can_drop_it(cli, upstream, rows):
    upstream.window = 1
    cli("ingest", "--full")
    assert places(cli) == [1, 2, 3]

    upstream.rows[1].remove(rows[2])
    cli("ingest", "--full")
    assert cli.value("select bool_and(is_eligible) from submissions")
    assert places(cli) == places(cli, "leaderboard_as_of('2100-01-01')") == [1, 3]
    assert cli.query("select submission_id from left_out") == [(rows[2]["id"],)]


def test_results_known_only_from_boards_are_ranked_and_remembered(cli, upstream, stand_in):
    upstream.window = 1
    fill(cli, stand_in)
    upstream.submit(1, 3, datetime(2026, 8, 10), sol_score=0.99)
    cli("ingest")
    assert cli.query("select user_id, submission_id from leaderboard order by rank") == [(3, 4), (1, 3), (2, None)]
    assert cli.value("select count(*) from submissions") == 2
    assert places(cli, "leaderboard_as_of('2026-08-09')") == [1, 2, 3]


def test_a_listing_outranks_a_board_that_is_no_newer_and_the_difference_is_marked(cli, upstream, stand_in, rows):
    stale = Reply.of({"data": reply(upstream, "/leaderboard/kernel/1/B200")})
    upstream.submit(1, 4, datetime(2026, 8, 4), sol_score=0.99)
    upstream.disqualify(rows[1])
    stand_in.intercept = lambda request: Reply(403) if "leaderboard/kernel" in request.path else None
    cli("ingest", "--full", expect=None)
    assert cli.query("select user_id, published_rank from leaderboard order by rank") == [(4, None), (2, 2), (3, 3)]

    stand_in.intercept = lambda request: stale if "leaderboard/kernel" in request.path else None
    cli("ingest", "--full")
    assert cli.query("select user_id, is_complete from leaderboard order by rank") == [
        (4, False),
        (2, False),
        (3, False),
    ]


def test_an_empty_board_after_a_filled_one_is_on_hold(cli, upstream, stand_in, rows):
    empty = Reply.of({"data": reply(upstream, "/leaderboard/kernel/1/B200") | {"rankings": []}})
    stand_in.intercept = lambda request: empty if "leaderboard/kernel" in request.path else None
    assert "a board is on hold" in cli("ingest", "--full").err
    assert cli.query("select rank, published_rank, is_complete from leaderboard order by 1") == [
        (n, n, False) for n in (1, 2, 3)
    ]


def bounds(cli):
    return [bound for (bound,) in cli.query("select sol_ms from case_history where case_index = 0 order by valid_from")]


def save_bound(path, upstream, bound):
    kernel = reply(upstream, "/kernels/1")
    kernel["workloads"][0]["sol_ms"] = bound
    return save(path, kernel)


def test_an_undated_file_never_supersedes_a_live_read(cli, tmp_path, upstream, rows):
    [live] = bounds(cli)
    cli(
        "load",
        save_bound(tmp_path / "kernel.json", upstream, 7.0),
        save(tmp_path / "row.json", rows[1] | {"sol_score": 0.1, "username": "old"}),
    )
    assert bounds(cli) == [7.0, live]
    assert cli.query("select username, published_sol_score from submissions where user_id = 1") == [
        ("synthetic-01", rows[1]["sol_score"])
    ]


@pytest.mark.slow
def test_a_dated_file_falls_between_live_reads_that_brought_no_news(cli, tmp_path, upstream, rows):
    [live] = bounds(cli)
    between = utc_now()
    assert "No news" in cli("ingest", "--full").out
    cli("load", save_bound(tmp_path / "between.json", upstream, 7.0), "--as-of", between)
    assert bounds(cli) == [live, 7.0, live]

    cli("load", save_bound(tmp_path / "after.json", upstream, 8.0), "--as-of", utc_now())
    assert bounds(cli) == [live, 7.0, live, 8.0]
    cli("ingest", "--full")
    assert bounds(cli) == [live, 7.0, live, 8.0, live]


def test_dating_a_file_corrects_a_load_without_a_date_or_with_a_future_one(cli, tmp_path, upstream):
    new, old, typo = (save_bound(tmp_path / f"{bound}.json", upstream, bound) for bound in (3.0, 2.0, 1.0))
    cli("load", new, old)
    assert "future" in cli("load", typo, "--as-of", utc_now() + timedelta(days=3650)).err
    fetch(cli, "load", old, "--as-of", "2026-07-05")
    cli("load", typo, "--as-of", "2026-07-04T23:00:00-02:00")
    assert bounds(cli) == [2.0, 1.0, 3.0]


def spoil_board(stand_in, upstream, spoilt_user):
    def answer(request):
        if "leaderboard/kernel" not in request.path:
            return None
        board = reply(upstream, request.path, **request.query)
        rankings = [
            row | {"avg_speedup": -1} if row.get("user_id") == spoilt_user else row for row in board["rankings"]
        ]
        return Reply.of({"data": board | {"rankings": rankings}})

    stand_in.intercept = answer


def test_a_quarantined_board_row_keeps_its_user_in_place_and_is_quarantined_once(cli, upstream, stand_in):
    upstream.window = 1
    fill(cli, stand_in)
    spoil_board(stand_in, upstream, 2)
    cli("ingest", "--full", expect=3)
    upstream.submit(1, 4, datetime(2026, 8, 4), sol_score=0.99)
    cli("ingest")
    assert places(cli) == [4, 1, 2, 3]
    assert events(cli, "withdrawal") == []


def test_neither_another_users_bad_row_nor_a_dated_board_unsettles_a_result(cli, tmp_path, upstream, stand_in, rows):
    upstream.window = 1
    upstream.disqualify(rows[2])
    spoil_board(stand_in, upstream, 3)
    cli("ingest", "--full", expect=3)
    assert places(cli) == [1, 3]
    cli("load", save(tmp_path / "board.json", reply(upstream, "/leaderboard/kernel/1/B200")), "--as-of", utc_now())
    assert places(cli) == [1, 3]


def test_a_rescore_seen_only_on_the_board_is_no_withdrawal(cli, upstream, rows):
    upstream.window = 1
    rows[2]["sol_score"] = 0.1
    cli("ingest", "--full")
    assert (events(cli, "rescore"), events(cli, "withdrawal")) == ([(2, 2, 3), (3, 3, 2)], [])


def test_a_disqualification_that_wipes_the_figures_keeps_the_past(cli, upstream, rows):
    upstream.disqualify(rows[1], datetime(2026, 9, 1))
    rows[1] |= {"is_correct": False, "sol_score": None}
    cli("ingest", "--full")
    assert (places(cli, "leaderboard_as_of('2026-08-31')"), places(cli)) == ([1, 2, 3], [2, 3])
    assert (1, 1, None) in events(cli, "disqualification")


def test_a_past_moment_may_have_any_zone(cli, rows):
    spellings = [
        "'2026-08-03 02:00:00+14:00'",
        "timestamptz '2026-08-02 23:59:00Z'",
        "date '2026-08-02'",
        "'2026-08-02'",
    ]
    with cli.connect() as connection:
        connection.execute("set timezone = 'Asia/Tokyo'")
        for moment in spellings:
            query = f"select user_id from leaderboard_as_of({moment}) order by rank"
            assert connection.execute(query).fetchall() == [(2,), (3,)], moment


def test_an_undated_board_does_not_supersede_an_empty_live_one(cli, tmp_path, upstream, stand_in):
    saved = save(tmp_path / "board.json", reply(upstream, "/leaderboard/kernel/1/B200"))
    upstream.rows[1].clear()
    cli("ingest")
    cli("load", saved)
    assert places(cli) == []


@pytest.mark.slow
def test_a_live_read_outranks_the_name_in_an_earlier_dated_file(cli, tmp_path, upstream, stand_in):
    failed = upstream.submit(1, 7, datetime(2026, 8, 5), status="FAILED")
    cli("ingest")
    cli("load", save(tmp_path / "row.json", failed | {"id": 99, "username": "former"}), "--as-of", utc_now())
    cli("ingest", "--full")
    assert cli.query("select distinct username from submissions where user_id = 7") == [("synthetic-07",)]
    before = cli.views()
    cli("rebuild")
    assert cli.views() == before


@pytest.mark.slow
def test_rebuild_agrees_after_a_file_dated_before_the_first_ingest(cli, tmp_path, upstream, stand_in):
    upstream.submit(1, 4, datetime(2026, 8, 4), latency_ms="slow")
    cli("ingest", expect=3)
    cli("ingest", "--full")
    cli("load", save(tmp_path / "page.json", page(upstream.rows[1])), "--as-of", "2026-09-01")
    before = cli.views()
    cli("rebuild")
    assert cli.views() == before


def test_a_new_version_of_a_board_stores_only_its_new_row(cli, upstream, rows):
    stored = "select count(*), max(row_id) from facts.board_rows where latency_ms is not null"
    [(before, last_id)] = cli.query(stored)
    upstream.submit(1, 3, sol_score=0.95)  # It moves every other row down.
    cli("ingest")
    [(after, new_id)] = cli.query(stored)
    assert (before, after, new_id > last_id) == (3, 4, True)
    assert cli.query("select user_id, published_rank from leaderboard order by rank") == [(3, 1), (1, 2), (2, 3)]
    cli("verify")
