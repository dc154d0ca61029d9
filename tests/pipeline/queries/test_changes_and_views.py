"""The views behind the answers, and the command that prints `changes`."""

from datetime import datetime
from statistics import median

import pytest

from schemas.clock import utc_now
from tests.support.saved import save


def changes(story, *arguments):
    return story.cli("changes", *arguments, "--format", "json").rows


def test_the_story_is_told_in_order(story):
    name = story.upstream.kernels[1]["name"]
    told = [
        (row["happened_at"][5:10], row["kind"], row["user_id"], row["other_user_id"])
        for row in reversed(changes(story, "--since", "2026-08-01"))
        if row["definition"] == name and row["kind"] != "withdrawal"
    ]
    assert told == [
        ("08-01", "record", 1, None),
        ("08-02", "overtake", 2, 1),
        ("08-02", "record", 2, 1),
        ("08-04", "overtake", 3, 1),
        ("08-04", "overtake", 3, 2),
        ("08-04", "record", 3, 2),
        ("08-05", "overtake", 4, 1),
        ("08-05", "overtake", 4, 3),
        ("08-05", "overtake", 4, 2),
        ("08-05", "record", 4, 3),
        ("08-20", "disqualification", 4, None),
        ("08-20", "record", 3, 4),
    ]


def test_what_has_no_event_time_is_dated_by_its_first_read(story):
    assert {(row["kind"], row["detail"]) for row in changes(story, "--since", "2026-08-22")} == {
        ("withdrawal", f"Submission {story.ids.vanished} of synthetic-renamed is no longer listed."),
        ("rename", "synthetic-05 is now called synthetic-renamed."),
        ("bound_moved", "The speed-of-light bound moved on 1 case. The bound fell by 10.0%."),
    }


def test_a_users_changes_include_being_passed(story):
    rows = changes(story, "--user", "Synthetic-01")
    assert rows == [row for row in changes(story) if 2 in (row["user_id"], row["other_user_id"])]
    assert {row["user_id"] for row in rows} == {2, 3, 4}


def test_the_table_joins_the_overtakes_of_one_result_and_says_when_it_is_cut(story):
    assert "lab passed Synthetic-01 and synthetic-01 to take rank 1." in story.cli("changes").out
    assert story.cli("changes", "--limit", 2).out.count("--limit 0 shows all.\n") == 1
    assert changes(story, "--limit", 2) == changes(story, "--limit", 0)[:2]


def test_private_rows_stay_out_of_changes_and_anomalies(story):
    assert story.cli.query("select is_below_bound, is_disqualified from submissions where is_private") == [(True, True)]
    assert story.cli.value("select count(*) from user_names where user_id = 6") == 2
    assert "hidden" not in repr(story.cli.query("from changes") + story.cli.query("from anomalies"))


def test_anomalies_name_results_under_the_bound_and_far_from_their_score(story):
    assert sorted(story.cli.query("select kind, submission_id from anomalies")) == [
        ("below_bound", story.ids.under_bound),
        ("score_mismatch", story.ids.misscored),
    ]


def test_anomalies_name_a_rank_that_differs_from_the_published_one(story, cli, tmp_path):
    rankings = story.upstream.ranking(1, "B200", "v1.1")
    rankings[1]["rank"], rankings[2]["rank"] = 3, 2
    kernel = story.upstream.kernels[1]
    board = {"kernel_id": 1, "kernel_title": kernel["name"], "gpu_type": "B200", "evaluation_stack_version": "v1.1"}
    save(tmp_path / "board.json", board | {"rankings": rankings})
    cli("load", tmp_path / "board.json")
    assert sorted(cli.query("select kind, user_id, published, expected from anomalies")) == [
        ("rank_mismatch", 1, 2, 3),
        ("rank_mismatch", 2, 3, 2),
    ]


def test_cutoffs_are_read_off_each_board(demo_warehouse):
    today = demo_warehouse.value("select max(read_at) from provenance").date()
    boards = demo_warehouse.query(
        """select list(published_sol_score order by rank), arg_min(submitted_at, rank)
        from leaderboard group by definition, gpu, stack_version order by definition, gpu, stack_version"""
    )
    assert demo_warehouse.query(
        """select entrants, first_sol_score, fifth_sol_score, tenth_sol_score, median_sol_score, record_age_days
        from cutoffs order by definition, gpu, stack_version"""
    ) == [
        (len(scores), scores[0], scores[4], scores[9], pytest.approx(median(scores)), (today - at.date()).days)
        for scores, at in boards
    ]


def test_a_short_board_has_no_fifth_place(story):
    query = "select fifth_sol_score, record_submitted_at from cutoffs where entrants = 3"
    assert story.cli.query(query) == [(None, datetime(2026, 8, 4, 12))]


def test_stacks_stand_side_by_side_with_their_own_ranks(story):
    assert story.cli.query(
        """select user_id, v1_0_rank, v1_0_submission_id, v1_1_rank, v1_1_submission_id
        from stack_comparison where definition = ? order by user_id""",
        story.upstream.kernels[1]["name"],
    ) == [
        (1, 1, story.ids.old_stack, 3, story.ids.third),
        (2, None, None, 2, story.ids.second),
        (3, None, None, 1, story.ids.first),
    ]


def test_a_rescore_and_a_vanished_board_row_are_news(cli, upstream, stand_in):
    upstream.window = 0
    for row in upstream.rows[1]:
        row["submission_mode"] = "private"
    scores = {1: 0.7, 2: 0.6, 3: 0.5}
    rows = {user: upstream.submit(1, user, datetime(2026, 8, user), sol_score=scores[user]) for user in scores}
    cli("ingest")
    rows[2]["sol_score"] = 0.8
    upstream.rows[1].remove(rows[3])
    since = utc_now().isoformat()
    cli("ingest", "--full")
    assert {row["detail"] for row in cli("changes", "--since", since, "--format", "json").rows} == {
        "synthetic-02 passed synthetic-01 to take rank 1 after a rescore.",
        "The board no longer shows synthetic-03 with 0.5000.",
    }


def test_a_limit_is_mentioned_only_if_it_hides_something(story):
    count = story.cli.value("select count(*) from changes")
    assert "the newest" not in story.cli("changes", "--limit", count).out
    assert f"the newest {count - 1};" in story.cli("changes", "--limit", count - 1).out
    assert len(story.cli("changes", "--limit", 2, "--format", "json").rows) == 2


def test_a_repeated_user_counts_every_one(story):
    def news(*users):
        return {row["detail"] for row in changes(story, *(part for user in users for part in ("--user", user)))}

    assert news(4) - news(5) and news(5) - news(4)
    assert news(4, 5, 4) == news(4) | news(5)
