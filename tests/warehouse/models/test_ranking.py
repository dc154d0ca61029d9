from tests.warehouse.models.harness import doubted, on_boards, rows

STACK = {"gpu": "B200", "stack_version": "v1"}


def test_a_best_result_is_the_entry_until_it_is_beaten_and_may_come_back(check):
    results = """
        result_id entrant_id sol_score submitted_at ended_at
        1         1          0.5       1            -
        2         1          0.4       2            -         # Never the best.
        3         1          0.9       3            5
        4         1          0.6       7            -
        5         2          0.7       2            4
        6         2          0.3       6            -
        7         2          0.9       8            8         # Never counted."""
    expect = "result_id valid_from valid_to \n 1 1 3 \n 3 3 5 \n 1 5 7 \n 4 7 - \n 5 2 4 \n 6 6 -"
    check("entries", {"core.results": rows(results, group_id=1)}, expect)


def test_among_a_users_equal_scores_the_entry_is_the_one_on_the_board(check):
    results = "result_id entrant_id sort_key is_on_board \n 1 1 1 true \n 2 1 2 false \n 3 2 3 false \n 4 2 4 false"
    check("entries", {"core.results": rows(results, group_id=1, sol_score=0.5, submitted_at=1)}, "result_id \n 1 \n 4")


def test_a_board_has_the_entries_of_its_moment_beside_the_ranks_published_then(check):
    given = {
        "core.results": rows("result_id user_id sort_key \n 1 1 1 \n 2 2 2 \n 3 3 3 \n 4 4 4", group_id=1),
        "core.entries": "result_id valid_from valid_to \n 1 5 - \n 2 6 - \n 3 1 5 \n 4 1 6",
        "core.boards": rows("content_id valid_from valid_to \n 1 1 5 \n 2 5 6 \n 3 6 -", group_id=1, scope="kernel"),
        **on_boards("content_id user_id rank \n 1 1 7 \n 2 1 8 \n 3 1 9"),
        "core.doubts": doubted("6 -", group_id=1),
    }
    header = "user_id rank published_rank is_complete \n"
    check("leaderboard_as_of('2026-08-05 02:00:00+02:00')", given, header + "4 1 - true \n 1 2 8 true")
    check("current_ranks", given, header + "2 1 - false \n 1 2 9 false")


def counting(table):
    results = [row | STACK | {"result_id": number} for number, row in enumerate(rows(table))]
    entries = [{"result_id": row["result_id"], "valid_from": row["submitted_at"]} for row in results]
    return {"core.results": results, "core.entries": entries}


def test_standings_add_scores_exactly_and_put_the_newer_first_on_a_tie(check):
    given = counting("""
        definition user_id sol_score submitted_at
        a          1       0.1       1
        b          1       0.2       2             # As floats, 0.1 + 0.2 > 0.3.
        a          2       0.3       3
        c          1       0.5       1
        retired    1       0.9       9""")
    given["core.collections"] = (
        "collection definition_count definitions \n l1 3 [a,b] \n contest 2 [b,c] \n all 4 [a,b,c]"
    )
    expect = """
        collection rank user_id sol_score solved_count last_submitted_at
        l1         1    2       0.1       1            3
        l1         2    1       0.1       2            2
        contest    1    1       0.35      2            2
        all        1    1       0.2       3            2
        all        2    2       0.075     1            3"""
    check("collection_ranks", given, expect)


def test_standings_take_the_published_board_and_the_certainty_of_their_moment(check):
    boards = "name gpu content_id valid_from valid_to \n l1 B200 1 1 3 \n l1 B200 2 3 - \n gone B200 2 1 -"
    given = counting("definition user_id username sol_score submitted_at \n a 1 ann 0.5 1 \n a 2 bob 0.6 3") | {
        "core.collections": "collection definition_count definitions \n l1 2 [a]",
        "core.boards": rows(boards, scope="collection", stack_version="v1"),
        **on_boards("content_id user_id rank \n 1 1 7 \n 2 1 8 \n 2 3 9"),
        "core.name_periods": "user_id username valid_to \n 1 ann - \n 3 cy - \n 3 former 5",
        "core.collection_doubts": doubted("- 3", collection="l1", **STACK),
    }
    header = "rank username sol_score published_rank is_complete \n"
    check("standings_as_of('2026-08-02')", given, header + "1 ann 0.25 7 false")
    check("standings_as_of('2026-08-03')", given, header + "1 bob 0.3 - true \n 2 ann 0.25 8 true \n - cy - 9 true")


def test_the_top_10_is_replayed_at_each_arrival_and_departure(check):
    given = {
        "core.results": """
            result_id sort_key ended_at end_cause
            11        1        5        withdrawal
            21        2        5        disqualification
            12        3        4        disqualification""",
        "core.entries": rows(
            "result_id entrant_id valid_from valid_to \n 11 1 1 2 \n 12 1 2 4 \n 11 1 4 5 \n 21 2 2 5", group_id=1
        ),
    }
    expect = """
        happened_at cause            cause_result_id results_before results_after entrants_after
        1           new_result       11              -              [11]          [1]
        2           new_result       12              [11]           [12,21]       [1,2]
        4           disqualification 12              [12,21]        [21,11]       [2,1]
        5           disqualification 21              [21,11]        -             -"""
    check("top_10", given, expect)


def test_an_entry_below_the_top_10_changes_nothing(check):
    entries = [{"group_id": 1, "result_id": n, "entrant_id": n, "valid_from": 1 + n // 11} for n in range(1, 12)]
    given = {"core.entries": entries, "core.results": [{"result_id": n, "sort_key": -n} for n in range(1, 12)]}
    check("top_10", given, [{"happened_at": 1, "results_after": list(range(1, 11))}])


def test_an_eleventh_entry_moves_up_when_one_of_the_ten_is_removed(check):
    entries = [{"group_id": 1, "result_id": n, "entrant_id": n, "valid_from": 1 + n // 11} for n in range(1, 12)]
    results = [{"result_id": n, "sort_key": -n} for n in range(1, 12)]
    entries[0]["valid_to"] = 3
    results[0] |= {"ended_at": 3, "end_cause": "withdrawal"}
    expect = [
        {"happened_at": 1, "results_after": [*range(1, 11)]},
        {"happened_at": 3, "results_after": [*range(2, 12)]},
    ]
    check("top_10", {"core.entries": entries, "core.results": results}, expect)


RESULTS = "result_id username sol_score \n 11 ann 0.9 \n 12 ann 0.95 \n 21 bob 0.8 \n 31 cy 0.7 \n 41 di 0.85"


def test_each_entrant_whose_place_changed_has_a_rank_event(check):
    changes = "entrants_before results_before entrants_after results_after \n [1,2,3] [11,21,31] [1,4,2] [12,41,21]"
    given = {"core.top_10": rows(changes, cause_result_id=41), "core.results": RESULTS}
    check(
        "rank_events", given, "username previous_rank rank caused_by_username \n di - 2 di \n bob 2 3 di \n cy 3 - di"
    )


def test_a_record_holds_until_first_place_changes_and_is_certain_if_the_board_was_just_before_it_too(check):
    changes = """
        happened_at results_before results_after
        1           -              [21]
        2           [21]           [21,31]
        3           [21,31]        [11,21]
        4           [11,21]        [12,21]
        5           [12,21]        -"""
    given = {
        "core.top_10": rows(changes, group_id=1),
        "core.results": RESULTS,
        "core.doubts": doubted("- 3", group_id=1),
    }
    expect = """
        username previous_sol_score happened_at held_until is_complete
        bob      -                  1           3          false
        ann      0.8                3           4          false
        ann      0.9                4           5          true"""
    check("records", given, expect)


def test_a_rescore_ranks_what_counted_then_under_both_scores(check):
    changes = "[{result_id: 11, old_score: 0.9, new_score: 0.7}, {result_id: 11, old_score: 0.7, new_score: 0.5}]"
    results = """
        result_id entrant_id sol_score submitted_at ended_at
        11        1          0.1       1            -         # Rescored again later.
        12        1          0.6       1            6
        51        5          0.3       1            -
        21        2          0.6       2            -
        31        3          0.8       6            -
        41        4          0.8       1            5
        61        6          0.9       2            -         # First read by the same job.
        71        7          0.9       2            -         # First read later."""
    first_reads = "result_id first_scored_at \n 11 2 \n 12 2 \n 51 2 \n 21 3 \n 31 6 \n 41 2 \n 61 4 \n 71 6"
    given = {
        "temp.rescores": [{"group_id": 1, "job_id": "a", "rescored_at": 5, "changes": changes}],
        "temp.latest_reads": first_reads,
        "core.reads": "job_id origin read_at \n a live 4",
        "core.results": rows(results, group_id=1),
    }
    expect = """
        happened_at entrants_before results_before entrants_after results_after
        5           [1,2,5]         [11,21,51]     [2,1,5]        [21,12,51]"""
    check("rescored_top_10", given, expect)
