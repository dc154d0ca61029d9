from tests.warehouse.models.harness import on_boards, rows


def test_each_entrants_best_current_result_is_ranked_beside_its_published_rank(check):
    given = {
        "core.results": """
            result_id submission_id group_id entrant_id user_id sol_score sort_key is_current
            1         1             1        1          1       0.9       5        false
            2         2             1        1          1       0.6       2        true
            3         3             1        1          1       0.5       1        true
            4         4             1        -1         -       0.7       3        true
            5         5             1        -2         -       0.8       4        true
            6         6             2        1          1       0.1       1        true""",
        "core.boards": rows("content_id valid_to \n 1 5 \n 2 -", group_id=1, scope="kernel"),
        **on_boards("content_id user_id rank \n 1 1 1 \n 2 1 4"),
    }
    check("current_ranks", given, "submission_id rank published_rank \n 5 1 - \n 4 2 - \n 2 3 4 \n 6 1 -")


def test_among_an_entrants_equal_scores_the_one_on_the_board_is_ranked(check):
    results = """
        result_id submission_id entrant_id sort_key is_on_board has_board_time
        1         1             1          1        true        true
        2         2             1          2        true        false
        3         3             2          3        true        false
        4         4             2          4        false       false
        5         5             3          5        false       false
        6         6             3          6        false       false"""
    given = {"core.results": rows(results, group_id=1, sol_score=0.5, is_current=True)}
    check("ranked_results(null::timestamp)", given, "submission_id rank \n 6 1 \n 3 2 \n 1 3")


def test_a_past_ranking_has_what_was_submitted_and_had_not_ended(check):
    given = {
        "core.results": rows(
            """
            result_id entrant_id user_id sort_key submitted_at ended_at
            1         1          1       1        5            -
            2         2          2       2        6            -
            3         3          3       3        1            5
            4         4          4       4        1            6""",
            group_id=1,
        ),
        "core.boards": rows("content_id valid_from valid_to \n 1 1 5 \n 2 5 6 \n 3 6 -", group_id=1, scope="kernel"),
        **on_boards("content_id user_id rank \n 1 1 7 \n 2 1 8 \n 3 1 9"),
    }
    check("leaderboard_as_of('2026-08-05 02:00:00+02:00')", given, "user_id rank published_rank \n 4 1 - \n 1 2 8")


def test_standings_add_scores_exactly_and_put_the_newer_first_on_a_tie(check):
    ranks = """
        definition collection user_id published_sol_score submitted_at
        a          l1         1       0.1                 1
        b          l1         1       0.2                 2             # As floats, 0.1 + 0.2 > 0.3.
        a          l1         2       0.3                 3
        c          l2         1       0.5                 1
        retired    l1         1       0.9                 9"""
    given = {
        "core.current_ranks": ranks,
        "core.retired_kernels": "definition \n retired",
        "core.collections": "collection definition_count \n l1 3 \n l2 1 \n all 4",
    }
    expect = """
        collection rank user_id sol_score solved_count last_submitted_at
        l1         1    2       0.1       1            3
        l1         2    1       0.1       2            2
        l2         1    1       0.5       1            1
        all        1    1       0.2       3            2
        all        2    2       0.075     1            3"""
    check("collection_ranks", given, expect)


def test_a_user_known_only_from_a_collections_board_has_no_rank_of_ours(check):
    stack = {"gpu": "B200", "stack_version": "v1"}
    given = {
        "core.current_ranks": rows("collection user_id username \n l1 1 ann", **stack),
        "core.boards": rows("content_id valid_to \n 1 5 \n 2 -", scope="collection", name="l1", **stack),
        **on_boards("content_id user_id username rank \n 1 1 ann 1 \n 2 1 ann 2 \n 2 2 former 1"),
        "core.name_periods": "user_id username valid_to \n 1 ann - \n 2 bob - \n 2 former 5",
    }
    expect = "collection username rank published_rank \n l1 ann 1 2 \n l1 bob - 1 \n all ann 1 -"
    check("collection_ranks", given, expect)


def test_totals_at_a_moment_take_the_board_of_that_moment(check):
    stack = {"gpu": "B200", "stack_version": "v1"}
    given = {
        "core.boards": rows("content_id valid_from valid_to \n 1 1 3 \n 2 3 -", scope="collection", name="l1", **stack),
        **on_boards("content_id user_id rank \n 1 1 7 \n 2 1 8"),
        "core.name_periods": "user_id \n 1",
    }
    check("ranked_totals('core.current_ranks', timestamp '2026-08-02')", given, "published_rank \n 7")


def test_a_result_is_no_contender_behind_its_entrants_lasting_better_one(check):
    results = """
        result_id entrant_id sort_key submitted_at ended_at
        1         1          5        2            -
        2         1          4        3            -
        3         1          3        1            -
        4         2          7        1            9
        5         2          6        2            -
        6         3          8        2            2         # It never counted."""
    check("contenders", {"core.results": results}, "result_id \n 1 \n 3 \n 4 \n 5")


def test_a_result_is_no_contender_behind_ten_lasting_better_ones(check):
    # The first 15 fill the first four batches. Five of them end, so the tenth best that lasts has the key 10.
    early = [{"sort_key": 10 * n, "submitted_at": 1, "ended_at": 9 if n > 10 else None} for n in range(1, 16)]
    late = [{"sort_key": key, "submitted_at": 2} for key in (9, 11)]
    results = [row | {"group_id": 1, "entrant_id": row["sort_key"]} for row in early + late]
    check("contenders", {"core.results": results}, [row for row in results if row["sort_key"] != 9])


def test_the_top_10_is_replayed_at_each_arrival_and_departure(check):
    contenders = """
        result_id entrant_id sort_key submitted_at ended_at end_cause
        11        1          1        1            5        withdrawal
        21        2          2        2            5        disqualification
        12        1          3        2            4        disqualification"""
    expect = """
        happened_at cause            cause_result_id results_before results_after entrants_after
        1           new_result       11              -              [11]          [1]
        2           new_result       12              [11]           [12,21]       [1,2]
        4           disqualification 12              [12,21]        [21,11]       [2,1]
        5           disqualification 21              [21,11]        -             -"""
    check("top_10_by_result", {"temp.contenders": rows(contenders, group_id=1)}, expect)


ELEVEN = [{"group_id": 1, "result_id": n, "entrant_id": n, "sort_key": -n, "submitted_at": 1} for n in range(1, 12)]


def test_the_top_10_stops_at_ten(check):
    expect = [{"results_after": list(range(1, 11))}]
    check("top_10_by_result", {"temp.contenders": ELEVEN}, expect)
    given = {"core.results": ELEVEN, "temp.rescores": "group_id changed_at \n 1 2"}
    check("top_10_by_rescore", given, expect)


def test_a_job_gives_a_result_one_rescore_from_its_first_score_to_its_last(check):
    given = {
        "core.reads": "read_id job_id \n 1 a \n 2 b \n 3 c",
        "core.results": "result_id submission_id \n 1 1",
        "facts.submissions": "content_id sol_score \n 1 0.5 \n 2 - \n 3 0.6 \n 4 0.7",
        "core.submission_versions": rows(
            """
            version content_id read_id valid_from valid_to
            1       1          1       1          2
            2       2          2       2          3
            3       3          2       3          4
            4       4          2       4          5
            5       4          3       5          -""",
            submission_id=1,
        ),
    }
    check("rescores", given, "result_id job_id changed_at old_score new_score \n 1 b 3 0.5 0.7")


def test_a_revised_board_row_is_a_rescore_of_a_board_only_result(check):
    given = {
        "core.results": rows("result_id submission_id user_id \n -1 - 1 \n 2 2 1", group_id=1, submitted_at=1),
        "temp.board_results": rows(
            "last_version job_id first_read_at sol_score is_revised \n 1 a 2 0.5 true \n 2 b 3 0.4 false",
            group_id=1,
            user_id=1,
            submitted_at=1,
        ),
    }
    check("rescores", given, "result_id job_id changed_at old_score new_score \n -1 b 3 0.5 0.4")


def test_a_rescore_ranks_what_counted_then_under_both_scores(check):
    given = {
        "temp.rescores": "group_id result_id job_id changed_at old_score new_score \n 1 11 a 5 0.9 0.5",
        "core.results": rows(
            """
            result_id entrant_id sol_score submitted_at ended_at
            11        1          0.1       1            -         # Rescored again later.
            12        1          0.6       1            6
            13        1          0.2       1            -
            51        5          0.3       1            -
            21        2          0.6       2            -
            31        3          0.8       6            -
            41        4          0.8       1            5""",
            group_id=1,
        ),
    }
    expect = """
        happened_at entrants_before results_before entrants_after results_after
        5           [1,2,5]         [11,21,51]     [2,1,5]        [21,12,51]"""
    check("top_10_by_rescore", given, expect)


def test_only_moments_that_changed_the_top_10_are_kept(check):
    given = {
        "temp.top_10_by_result": "happened_at results_before results_after \n 1 - [1] \n 2 [1] [1]",
        "temp.top_10_by_rescore": "happened_at results_before results_after \n 3 [1,2] [2,1] \n 4 [2,1] [2,1]",
    }
    check("top_10_changes", given, "happened_at \n 1 \n 3")


def test_each_entrant_whose_place_changed_has_a_move(check):
    changes = """
        entrants_before results_before entrants_after results_after
        [1,2,3]         [11,21,31]     [1,4,2]        [12,41,22]"""
    expect = "result_id previous_rank rank \n 41 - 2 \n 22 2 3 \n 31 3 -"
    check("rank_moves", {"temp.top_10_changes": changes}, expect)


def test_a_record_is_held_until_first_place_changes_or_empties(check):
    changes = """
        group_id happened_at results_before results_after
        1        1           -              [1]
        1        2           [1]            [1,2]
        1        3           [1,2]          [3,1]
        1        5           [3,1]          -
        2        2           -              [4]"""
    expect = "result_id previous_result_id happened_at held_until \n 1 - 1 3 \n 3 1 3 5 \n 4 - 2 -"
    check("record_periods", {"temp.top_10_changes": changes}, expect)
