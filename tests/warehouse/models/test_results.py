import pytest

from tests.warehouse.models.harness import on_boards, rows

BOUNDS = "definition gpu baseline_geomean_ms sol_geomean_ms \n a B200 3 1"


def test_repeated_timings_are_averaged_and_a_missing_case_scores_zero(check):
    given = {
        "core.bounds": BOUNDS,
        "core.current_cases": rows("case_index terms \n 0 [n=1] \n 1 [n=2]", definition="a", baseline_ms=3, sol_ms=1),
        "temp.timings": rows(
            """
            submission_id run_id gpu  position latency_ms sol_score
            1             1      B200 0        2          0.6
            1             1      B200 1        4          0.4
            2             2      H100 0        2          0.6""",
            definition="a",
            axes='{"N": 1}',
        ),
    }
    expect = """
        submission_id case_index latency_ms published_sol_score recomputed_sol_score
        1             0          3          0.5                 0.5
        1             1          -          -                   0
        2             0          2          0.6                 -
        2             1          -          -                   -"""
    check("scored_cases", given, expect)


def test_a_score_is_exact_or_else_the_best_estimate(check):
    given = {
        "core.bounds": BOUNDS,
        "core.scored_cases": "submission_id case_index recomputed_sol_score \n 1 0 0.2 \n 1 1 0.4",
        "temp.spread_estimates": "submission_id sol_score \n 1 0.6 \n 2 0.6",
        "temp.current_submissions": rows(
            "submission_id gpu latency_ms \n 1 B200 3 \n 2 B200 3 \n 3 B200 0.5 \n 4 H100 3 \n 5 B200 0",
            definition="a",
            type="kernel",
            status="COMPLETED",
            is_correct=True,
        ),
    }
    expect = """
        submission_id recomputed_sol_score score_method recomputed_speedup is_below_bound has_result
        1             0.3                  exact        1                  false          true
        2             0.6                  estimate     1                  false          true
        3             1                    estimate     6                  true           true
        4             -                    -            -                  -              true
        5             -                    -            -                  -              false"""
    check("scored_submissions", given, expect)


def test_latency_ranks_are_dense_in_whole_nanoseconds_among_comparable_runs(check):
    table = """
        submission_id group_id run_workload_digest latency_ms ineligible_reason latency_rank
        1             1        a                   1          -                 1
        2             1        a                   1.0000004  -                 1
        3             1        a                   1.000001   -                 2
        4             1        a                   0.5        private           -
        5             1        b                   9          -                 1
        6             2        a                   9          -                 1"""
    given = [{name: value for name, value in row.items() if name != "latency_rank"} for row in rows(table)]
    check("scored_submissions", {"temp.current_submissions": given}, table)


def test_a_submission_has_its_users_current_name_and_a_time_in_milliseconds(check):
    given = {
        "temp.users": "user_id username \n 1 ann",
        "temp.current_submissions": """
            user_id stated_name submitted_at finished_at
            1       former      1            '2026-08-02 00:00:00.123999'
            -       stranger    1            -""",
    }
    check("scored_submissions", given, "username observed_at \n ann '2026-08-02 00:00:00.123' \n stranger 1")


def test_a_board_result_stands_alone_unless_a_submission_accounts_for_it(check):
    same = {"group_id": 1, "sol_score": 0.5, "latency_ms": 1}
    given = {
        "core.scored_submissions": rows(
            """
            submission_id content_id user_id sol_score ineligible_reason unrankable_reason
            1             10         1       0.5       -                 -
            2             20         2       0.5       disqualified      -
            3             30         3       0.5       withdrawn         -
            4             40         4       0.5       retracted         -
            5             51         5       0.6       -                 -
            6             61         6       0.6       -                 -
            7             70         7       0.5       private           private""",
            **same,
        ),
        "facts.submissions": rows(
            "submission_id content_id \n 4 40 \n 5 50 \n 6 60 \n 7 70", sol_score=0.5, latency_ms=1
        ),
        "temp.board_results": rows(
            """
            user_id is_on_latest is_revised
            1       true         false
            2       true         false
            3       true         false
            4       false        false
            5       true         false       # The board still shows the submission's old score.
            6       false        false       # It once did.
            7       false        false
            8       false        false
            9       false        true""",
            **same,
        ),
    }
    check("unmatched_board_results", given, "user_id \n 4 \n 5 \n 8")


def test_a_submissions_result_ends_when_it_first_stopped_counting(check):
    last = "'{sol_score: 0.7, latency_ms: 2, valid_to: 2026-08-04}'"
    submissions = f"""
        submission_id ineligible_reason unrankable_reason disqualified_since withdrawn_since last_rankable
        1             -                 -                 -                  -               -
        2             disqualified      -                 3                  5               -
        3             disqualified      -                 5                  3               -
        4             retracted         -                 3                  -               -
        5             incorrect         incorrect         -                  -               {last}
        6             incorrect         incorrect         -                  -               -
        7             private           private           -                  -               {last}"""
    given = {
        "core.reads": "read_id \n 1",
        "core.scored_submissions": rows(submissions, read_id=1, sol_score=0.5, latency_ms=1),
    }
    expect = """
        result_id sol_score latency_ms ended_at end_cause        is_current
        1         0.5       1          -        -                true
        2         0.5       1          3        disqualification false
        3         0.5       1          3        withdrawal       false
        4         0.5       1          3        withdrawal       false
        5         0.7       2          4        withdrawal       false"""
    check("submission_results", given, expect)


def test_a_submission_is_matched_with_the_latest_board_which_may_supply_its_time(check):
    same = {"group_id": 1, "user_id": 1, "sol_score": 0.5}
    given = {
        "core.reads": "read_id \n 1",
        "temp.board_results": rows("latency_ms submitted_at is_on_latest \n 1 2 true \n 2 2 false", **same),
        "core.scored_submissions": rows(
            "submission_id latency_ms submitted_at \n 1 1 2 \n 2 1 3 \n 3 1 - \n 4 2 -",
            **same,
            read_id=1,
            observed_at=9,
        ),
    }
    expect = """
        result_id is_on_board has_board_time submitted_at
        1         true        true           2
        2         true        false          3
        3         true        false          2
        4         false       false          9"""
    check("submission_results", given, expect)


def test_a_board_only_result_gets_an_estimate_and_an_id_from_its_own_values(check, call):
    given = {
        "core.boards": rows("valid_to \n 5 \n -", group_id=1, name="a", gpu="B200", stack_version="v1", scope="kernel"),
        "core.kernels": "kernel_id definition \n 4 a",
        "core.bounds": BOUNDS,
        "temp.users": "user_id username \n 7 ann",
        "temp.unmatched_board_results": rows(
            "sol_score latency_ms submitted_at is_on_latest \n 0.5 3 - false \n 0.9 0.5 1 true",
            group_id=1,
            user_id=7,
            first_read_at=2,
        ),
    }
    first, second = (call(f"""surrogate_id('[4,"B200","v1",7,{figures}]')""") for figures in ("0.5,3.0", "0.9,0.5"))
    expect = f"""
        result_id username recomputed_sol_score score_method is_below_bound submitted_at is_current
        {first}   ann      0.5                  estimate     false          2            false
        {second}  ann      1                    estimate     true           1            true"""
    check("board_only_results", given, expect)


@pytest.mark.parametrize(
    ("submission", "board", "is_contradicted"),
    [
        pytest.param({}, {}, True, id="better than its user's row"),
        pytest.param({"user_id": 2}, {}, True, id="its user has no row"),
        pytest.param({"user_id": 2}, {"unread_users": [3]}, True, id="another user's row is quarantined"),
        pytest.param({"user_id": 2}, {"unread_users": [2]}, False, id="its user's row is quarantined"),
        pytest.param({"sol_score": 0.5}, {}, False, id="no better than its user's row"),
        pytest.param({"submitted_at": 5}, {}, False, id="submitted since"),
        pytest.param({"live_since": 6}, {}, False, id="changed since"),
        pytest.param({"live_since": None}, {}, True, id="known only from a file"),
        pytest.param({"ineligible_reason": "withdrawn"}, {}, False, id="not eligible"),
        pytest.param({}, {"origin": "dated"}, False, id="the board is from a file"),
    ],
)
def test_a_live_board_contradicts_a_submission_that_it_should_show(check, submission, board, is_contradicted):
    usual = {"submission_id": 1, "group_id": 1, "user_id": 1, "sol_score": 0.9, "submitted_at": 1, "live_since": 2}
    live = {"group_id": 1, "scope": "kernel", "origin": "live", "content_id": 1, "version": 1, "valid_from": 5}
    given = {
        "core.scored_submissions": [usual | submission],
        "core.boards": [live | {"unread_users": []} | board],
        **on_boards("content_id user_id sol_score \n 1 1 0.5"),
    }
    check("contradictions", given, [{"result_id": 1, "contradicted_at": 5}] * is_contradicted)


def test_a_contradiction_dates_from_the_first_board_that_stopped_showing_the_result(check):
    given = {
        "core.boards": rows(
            "content_id version valid_from valid_to \n 1 1 2 3 \n 1 2 3 4 \n 2 3 4 6 \n 2 4 6 -",
            group_id=1,
            scope="kernel",
            origin="live",
            unread_users=[],
        ),
        **on_boards("content_id user_id sol_score \n 1 1 0.9 \n 2 1 0.5 \n 1 3 0.9 \n 2 4 0.9"),
        "temp.board_results": rows(
            "user_id sol_score \n 1 0.5 \n 4 0.9", group_id=1, latency_ms=1, submitted_at=1, is_on_latest=True
        ),
        "core.scored_submissions": rows(
            "submission_id user_id \n 1 1 \n 2 2", group_id=1, sol_score=0.9, latency_ms=1, submitted_at=1
        ),
        "temp.board_only_results": rows(
            "result_id user_id sol_score \n -3 3 0.9 \n -4 4 0.9 \n -5 4 0.8", group_id=1, submitted_at=1
        ),
    }
    expect = """
        result_id contradicted_at is_rescored
        1         4               true
        2         2               false        # No board ever showed it.
        -3        4               false"""
    check("contradictions", given, expect)


@pytest.mark.parametrize(
    ("entry", "board", "dropped"),
    [
        pytest.param({}, {}, [-1, 2], id="all above the entry that is left"),
        pytest.param({}, {"content_id": 3, "unread_users": []}, [-1, 2, 3], id="no entry is left"),
        pytest.param({}, {"content_id": 3, "unread_users": [1]}, [], id="the user's row is quarantined"),
        pytest.param({}, {"origin": "dated"}, [-1], id="a file speaks only for board rows"),
        pytest.param({"is_revised": True}, {}, [], id="it was rescored"),
        pytest.param({"last_version": 3}, {}, [], id="it came back, and was then beaten"),
    ],
)
def test_results_that_a_board_dropped_stay_gone_when_their_user_does_better(check, entry, board, dropped):
    live = {"group_id": 1, "scope": "kernel", "origin": "live", "unread_users": []}
    boards = [live | {"version": n, "valid_from": 2 * n, "content_id": 1} for n in (1, 2, 3, 4)]
    boards[1] |= {"content_id": 2} | board
    user = {"group_id": 1, "user_id": 1, "latency_ms": 1}
    shown = user | {"is_revised": False}
    given = {
        "core.boards": boards,
        **on_boards("content_id user_id sol_score \n 2 1 0.5 \n 3 2 0.5"),
        "temp.board_results": [
            shown | {"sol_score": 0.8, "first_read_at": 2, "last_version": 1} | entry,
            shown | {"sol_score": 0.9, "first_read_at": 8, "last_version": 4},
        ],
        "temp.board_only_results": [user | {"result_id": -1, "sol_score": 0.8, "submitted_at": 1}],
        "core.scored_submissions": rows(
            """submission_id sol_score submitted_at live_since
            2             0.7       1            2
            3             0.5       1            2
            4             0.7       1            6            # Listed as eligible after the fall.
            5             0.6       5            -
            6             0.9       1            2            # Never on a board before the fall.""",
            **user,
        ),
    }
    check("dropped_results", given, [{"result_id": key, "dropped_at": 4} for key in dropped])


def test_a_dropped_result_is_contradicted_though_the_latest_board_has_better(check):
    given = {"temp.dropped_results": "result_id dropped_at \n 1 4"}
    check("contradictions", given, "result_id contradicted_at is_rescored \n 1 4 false")


def test_a_contradicted_result_ends_and_a_rescored_one_never_counted(check):
    given = {
        "temp.submission_results": rows("result_id \n 1 \n 2 \n 3", submitted_at=1, is_current=True),
        "temp.board_only_results": "result_id submitted_at is_current \n -4 1 false",
        "temp.contradictions": "result_id contradicted_at is_rescored \n 2 5 false \n 3 5 true",
    }
    expect = """
        result_id ended_at end_cause  is_current is_contradicted contradicted_at
        1         -        -          true       false           -
        2         5        withdrawal false      true            5
        3         1        withdrawal false      true            5
        -4        -        -          false      false           -"""
    check("results", given, expect)


def test_the_sort_key_settles_every_tie_within_a_group(check):
    given = {
        "temp.submission_results": """
            result_id submission_id group_id sol_score submitted_at
            1         1             1        0.9       1
            2         2             1        0.5       3
            3         3             1        0.5       2
            4         4             1        0.5       2
            5         5             2        0.9       1""",
        "temp.board_only_results": rows(
            "result_id user_id latency_ms \n -1 2 3 \n -2 1 1 \n -3 1 2", group_id=1, sol_score=0.5, submitted_at=2
        ),
    }
    check("results", given, "result_id sort_key \n 1 7 \n 2 6 \n 4 5 \n 3 4 \n -1 3 \n -2 2 \n -3 1 \n 5 1")


def test_a_definition_is_known_once_from_any_source(check):
    given = {
        "core.kernels": "definition kernel_id collection \n a 1 l1 \n b 2 -",
        "core.current_definitions": "definition definition_id collection \n a 1 l1 \n c - -",
        "core.scored_submissions": "definition \n a \n d \n -",
        "core.retired_kernels": "definition \n b",
    }
    expect = (
        "definition definition_id collection is_retired \n a 1 l1 false \n b 2 - true \n c - - false \n d - - false"
    )
    check("known_definitions", given, expect)


def test_a_definition_counts_unless_retired_or_named_only_by_unranked_submissions(check):
    given = {
        "core.known_definitions": """
            definition  definition_id is_retired
            kernel      1             false
            retired     2             true
            republished -             false
            ranked      -             false
            unranked    -             false""",
        "core.current_definitions": "definition \n republished",
        "core.results": "definition is_current \n ranked true \n retired true \n unranked false",
    }
    check("counted_definitions", given, "definition \n kernel \n republished \n ranked")


def test_a_collection_has_the_greatest_size_that_any_source_gives(check):
    given = {
        "core.counted_definitions": "collection \n l1 \n l1 \n l2 \n -",
        "temp.current_collections": "collection kernel_count kernel_ids \n l1 1 - \n l2 3 - \n quant - [1,2,3,4]",
        "core.boards": """
            content_id scope      name  valid_to
            1          collection other -
            2          collection other 5
            2          collection all   -
            2          kernel     a     -""",
        **on_boards("content_id solved_total \n 1 5 \n 2 99"),
    }
    check("collections", given, "collection definition_count \n l1 2 \n l2 3 \n quant 4 \n other 5 \n all 14")


def test_all_includes_definitions_of_no_known_collection(check):
    given = {"core.counted_definitions": "collection \n l1 \n - \n -"}
    check("collections", given, "collection definition_count \n l1 1 \n all 3")
