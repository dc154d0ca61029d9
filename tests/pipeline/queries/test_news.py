"""Results under the bound wherever they are shown, and the feed's filters."""

from datetime import datetime
from types import SimpleNamespace

import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.prebuilt import prebuilt


@prebuilt
def upset(folder):
    """Users 1 to 4 are ranked in that order on kernel 1. Then user 9 leads it from far under the bound, user 2 improves
    on kernel 2 and stays second, and the bounds of kernels 2 and 3 move."""
    upstream = generate(seed=3, kernels=3, submissions=0)
    rows = {
        (kernel, user): upstream.submit(kernel, user, datetime(2026, 8, user), speedup=1.5 - user / 10)
        for kernel, user in ((1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (2, 2), (3, 3))
    }
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        rows[1, 9] = upstream.submit(1, 9, speedup=500)
        rows[2, 9] = upstream.submit(2, 9, speedup=0.5)
        upstream.submit(2, 2, speedup=1.35)
        for kernel in (2, 3):
            upstream.kernels[kernel]["workloads"][0]["sol_ms"] *= 0.99
        cli("ingest", "--full")
    return SimpleNamespace(cli=cli, scores={key: row["sol_score"] for key, row in rows.items()})


def events(upset, *flags):
    return upset.cli("feed", "--format", "json", *flags).rows


def test_standings_count_results_under_the_bound_and_keep_nvidias_ranks(upset):
    query = "select rank, below_bound_count, sol_score_within_bound from {} collection = 'all' and user_id = 9"
    expected = [(1, 1, pytest.approx(upset.scores[2, 9] / 3))]
    assert upset.cli.query(query.format("standings where")) == expected
    assert (
        upset.cli.query(query.format("standings_history where day = (select max(day) from core.days) and")) == expected
    )
    assert upset.cli.query("from standings where user_id <> 9 and sol_score <> sol_score_within_bound") == []
    assert "! 1" in next(line for line in upset.cli("standings").out.splitlines() if "synthetic-09" in line)


def test_a_record_under_the_bound_is_marked(upset):
    assert upset.cli.query("select user_id from records where is_below_bound") == [(9,)]
    assert upset.cli.query("select user_id from changes where detail like '%under the bound.'") == [(9,)]


def test_the_feed_marks_the_result_and_those_whom_it_passed(upset):
    record, _, *fallen = events(upset, "--kernel", 1)
    assert record["is_below_bound"] and not any(row["is_below_bound"] for row in fallen)
    assert all(row["is_passed_below_bound"] for row in fallen) and len(fallen) == 4
    assert all(row["detail"].endswith(" synthetic-09's result is under the bound.") for row in (record, *fallen))
    [overall] = (row for row in events(upset) if (row["collection"], row["user_id"]) == ("all", 9))
    assert overall["detail"].endswith(" synthetic-09 has results under the bound.")
    assert not any("under the bound" in row["detail"] for row in events(upset, "--kernel", 2))


def test_the_report_marks_standings_leaders_and_records(upset, tmp_path):
    upset.cli("report", "--out", tmp_path, "--include-private")  # Nothing is private, and this spares a build.
    for page in ("index", "standings/all", "users/9"):
        assert "▼ 1 under the bound" in (tmp_path / f"{page}.html").read_text(encoding="utf-8"), page
    assert "▼ Its latency is under the bound." in (tmp_path / "definitions/1.html").read_text(encoding="utf-8")
    assert (tmp_path / "definitions.html").read_text(encoding="utf-8").count('title="Under the bound"') == 1


@pytest.mark.parametrize(("user", "first", "above", "skipped"), [(1, 1, None, 1), (3, 1, 2, 1), (9, 9, None, 0)])
def test_headroom_measures_against_results_within_the_bound(upset, user, first, above, skipped):
    query = "select gap_to_first, next_username, below_bound_ahead from headroom(?) where definition_id = 1"
    gap = pytest.approx(upset.scores[1, first] - upset.scores[1, user])
    assert upset.cli.query(query, user) == [(gap, above and f"synthetic-0{above}", skipped)]


def test_headroom_says_where_it_passed_over_a_result(upset):
    out = upset.cli("headroom", 3).out
    assert "4/5!" in out and "! A result ahead is under the speed-of-light bound" in out


def test_a_better_score_at_the_same_rank_is_a_personal_best(upset):
    [best] = events(upset, "--kind", "personal_best")
    assert (best["user_id"], best["definition_id"], best["previous_rank"], best["rank"]) == (2, 2, 2, 2)
    assert best["sol_score"] > upset.scores[2, 2] and best["detail"].endswith("still at rank 2.")


def test_top_keeps_the_ranks_that_touch_the_first_places_and_other_news(upset):
    moves = events(upset, "--top", 2, "--kernel", "001", "--kind", "rank_changed")
    assert [(row["previous_rank"], row["rank"]) for row in moves] == [(None, 1), (1, 2), (2, 3)]
    assert {row["kind"] for row in events(upset, "--top", 1, "--kernel", 2, "--kernel", 3)} == {"bound_moved"}


def test_a_user_has_the_moved_bounds_of_their_kernels_and_may_be_yet_to_submit(upset):
    assert [row["definition_id"] for row in events(upset, "--user", 3, "--user", 77, "--kind", "bound_moved")] == [3]
    assert "No events for a user not yet seen (id 77)" in upset.cli("feed", "--user", 77).out
    assert "the nearest are record" in upset.cli("feed", "--kind", "records", expect=2).err
