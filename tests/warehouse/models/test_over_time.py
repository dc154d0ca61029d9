from tests.warehouse.models.harness import on_boards, rows

GROUP = {"definition": "a", "gpu": "B200", "stack_version": "v1"}
DAYS = [{"day": f"2026-08-0{n}", "day_number": n, "ends_at": f"2026-08-0{n} 23:59:59.999999"} for n in (1, 2, 3, 4)]


def test_days_run_from_the_first_result_to_the_last_read(check):
    given = {"core.results": "submitted_at ended_at \n 2 3", "core.reads": "read_at \n 1 \n 5"}
    check("days", given, [{"day": f"2026-08-0{n + 1}", "day_number": n} for n in (1, 2, 3, 4)])
    check("days", given | {"core.reads": "read_at \n 1"}, "day \n 2026-08-02 \n 2026-08-03")
    check("days", {"core.reads": "read_at \n 1"}, [])


def test_an_absurd_date_adds_a_year_of_days_at_most(check):
    given = {"core.results": "submitted_at \n 1 \n 9999-01-01"}
    check("days", given, [{"day_number": n + 1} for n in range(367)])


def test_the_board_settles_which_of_equal_scores_is_the_entry(call):
    assert call("entry_order(0.5, true, false, 1) > entry_order(0.5, false, false, 2)")
    assert call("entry_order(0.6, false, false, 1) > entry_order(0.5, true, true, 2)")


def test_a_best_result_stands_until_it_is_beaten_and_may_come_back(check):
    results = """
        result_id submission_id entrant_id sol_score submitted_at ended_at
        1         1             1          0.5       1            -
        2         2             1          0.4       2            -         # Never the best.
        3         3             1          0.9       3            5
        4         4             1          0.6       7            -
        5         5             2          0.7       2            4
        6         6             2          0.3       6            -
        7         7             2          0.9       8            8         # Never counted."""
    given = {
        "core.results": rows(results, **GROUP, group_id=1),
        "core.complete_spans": rows("complete_from complete_until \n 2 5 \n 6 -", **GROUP),
    }
    expect = """
        submission_id valid_from valid_to is_complete
        1             1          3        false
        3             3          5        true
        1             5          7        false
        4             7          -        true
        5             2          4        true
        6             6          -        true"""
    check("leaderboard_history", given, expect)


def test_daily_standings_are_those_of_the_days_end(check):
    spans = """
        definition user_id published_sol_score submitted_at valid_from            valid_to
        a          1       0.1                 1            "2026-08-01 23:59:59" -
        b          1       0.2                 2            2                     4
        a          2       0.9                 2            2                     "2026-08-02 12:00:00"
        a          2       0.3                 3            3                     -
        retired    2       0.9                 1            1                     -"""
    stack = {"gpu": "B200", "stack_version": "v1"}
    given = {
        "leaderboard_history": rows(spans, **stack),
        "core.days": DAYS,
        "core.retired_kernels": "definition \n retired",
        "core.collections": "collection definition_count \n all 2",
        "core.complete_collection_spans": rows("collection complete_from complete_until \n all 2 4", **stack),
    }
    expect = """
        day        rank user_id sol_score solved_count is_complete
        2026-08-01 1    1       0.05      1            false
        2026-08-02 1    1       0.15      2            true
        2026-08-03 1    2       0.15      1            true
        2026-08-03 2    1       0.15      2            true
        2026-08-04 1    2       0.15      1            false
        2026-08-04 2    1       0.05      1            false"""
    check("standings_history", given, expect)


def test_past_standings_take_the_board_and_the_certainty_of_their_moment(check):
    stack = {"gpu": "B200", "stack_version": "v1"}
    boards = "content_id valid_from valid_to \n 1 1 3 \n 2 3 -"
    results = "result_id entrant_id user_id sol_score submitted_at \n 1 1 1 0.5 1 \n 2 2 2 0.6 3"
    given = {
        "core.results": rows(results, **GROUP, group_id=1),
        "core.collections": "collection definition_count \n all 2",
        "core.boards": rows(boards, scope="collection", name="all", **stack),
        **on_boards("content_id user_id rank \n 1 1 7 \n 2 1 8"),
        "core.name_periods": "user_id \n 1",
        "core.complete_collection_spans": rows("collection complete_from \n all 3", **stack),
    }
    header = "rank user_id sol_score published_rank is_complete \n"
    check("standings_as_of('2026-08-02')", given, header + "1 1 0.25 7 false")
    check("standings_as_of('2026-08-03')", given, header + "1 2 0.3 - true \n 2 1 0.25 8 true")


def test_progress_shows_the_record_at_each_days_end(check):
    given = {
        "core.record_periods": """
            result_id happened_at           held_until
            1         1                     2
            2         2                     "2026-08-02 12:00:00"
            3         "2026-08-02 12:00:00" 3
            1         4                     -""",
        "core.results": rows("result_id submission_id latency_ms \n 1 1 8 \n 2 2 6 \n 3 3 3", **GROUP),
        "core.days": DAYS,
        "core.bounds": "definition gpu sol_geomean_ms \n a B200 2",
        "core.complete_spans": rows("complete_from \n 2", **GROUP),
    }
    expect = """
        day        submission_id times_the_bound is_complete
        2026-08-01 1             4               false
        2026-08-02 3             1.5             true
        2026-08-04 1             4               true"""
    check("daily_progress", given, expect)
