from tests.warehouse.models.harness import doubted, rows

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
        "core.collections": "collection definition_count definitions \n all 2 [a,b]",
        "core.collection_doubts": doubted("- 2", "4 -", collection="all", **stack),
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


def test_progress_shows_the_record_at_each_days_end(check):
    given = {
        "core.top_10": """
            happened_at           results_before results_after
            1                     -              [1]
            2                     [1]            [2]
            "2026-08-02 12:00:00" [2]            [3]
            3                     [3]            -
            4                     -              [1]""",
        "core.results": rows(
            "result_id submission_id latency_ms is_below_bound \n 1 1 8 false \n 2 2 6 false \n 3 3 1 true",
            **GROUP,
            group_id=1,
        ),
        "core.days": DAYS,
        "core.bounds": "definition gpu sol_geomean_ms \n a B200 2",
        "core.doubts": doubted("- 2", group_id=1),
    }
    expect = """
        day        submission_id times_the_bound is_complete is_below_bound
        2026-08-01 1             4               false       false
        2026-08-02 3             0.5             true        true
        2026-08-04 1             4               true        false"""
    check("daily_progress", given, expect)


def test_a_span_of_history_is_complete_if_no_doubt_touches_it(check):
    given = {
        "core.entries": rows("valid_from valid_to \n 1 3 \n 3 5 \n 5 7 \n 7 -", result_id=1, group_id=1),
        "core.results": "result_id group_id \n 1 1",
        "core.doubts": doubted("- 2", "5 6", group_id=1),
    }
    check("leaderboard_history", given, "valid_from is_complete \n 1 false \n 3 true \n 5 false \n 7 true")
