from datetime import datetime

import pytest

from tests.warehouse.models.harness import doubted, rows

GROUP = {"gpu": "B200", "stack_version": "v1"}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("'kernel', 'COMPLETED', true, 1", None),
        ("'bundle', 'COMPLETED', true, 1", "unknown_type"),
        ("'collection', 'FAILED', true, 1", "collection"),
        ("'collection', 'COMPLETED', true, 1", "collection"),
        ("'kernel', 'RUNNING', null, null", "not_completed"),
        ("'kernel', 'FAILED', true, 1", "not_completed"),
        ("'kernel', 'COMPLETED', false, 1", "incorrect"),
        ("'kernel', 'COMPLETED', null, 1", "incorrect"),
        ("'kernel', 'COMPLETED', true, 0", "no_latency"),
        ("'kernel', 'COMPLETED', true, null", "no_latency"),
    ],
)
def test_a_submission_is_rankable_if_it_is_public_and_has_a_result(call, arguments, reason):
    assert call(f"has_result({arguments})") is (reason is None)
    assert call(f"unrankable_reason(false, {arguments})") == reason
    assert call(f"unrankable_reason(true, {arguments})") == "private"


@pytest.mark.parametrize(
    ("arguments", "score"),
    [
        ("3, 3, 1", 0.5),
        ("7, 3, 1", 0.25),
        ("1, 3, 1", 1),
        ("0.5, 3, 1", 1),
        ("null, 3, 1", 0),
        ("3, 1, 2", 0),
        ("3, null, 1", None),
        ("null, 3, null", None),
    ],
)
def test_a_case_scores_half_at_the_baseline_and_one_at_the_bound(call, arguments, score):
    assert call(f"case_score({arguments})") == score


def test_an_estimate_and_a_speedup_need_a_latency(call):
    assert [call(f"plain_estimate({latency}, 3, 1)") for latency in (7, 0, "null")] == [0.25, None, None]
    assert [call(f"speedup({latency}, 3)") for latency in (2, 0, "null")] == [1.5, None, None]


@pytest.mark.parametrize(
    ("arguments", "latency"), [("0.25, 3, 1", 7), ("1, 3, 1", 1), ("0, 3, 1", None), ("1, 1, 1", None)]
)
def test_the_latency_for_a_score_inverts_the_formula(call, arguments, latency):
    assert call(f"latency_for_score({arguments})") == latency


@pytest.mark.parametrize(
    ("arguments", "latency"),
    [
        pytest.param("0.25, 14, 0.5, 9, 3, 1", 6, id="scaled along the curve"),
        pytest.param("null, null, 0.5, 9, 3, 1", 9, id="no result"),
        pytest.param("0.25, 12, 0.5, 9, null, null", 9, id="no bounds"),
        pytest.param("0.25, 12, 0.5, 12, null, null", 4, id="no bounds, and the rival is no faster"),
    ],
)
def test_the_latency_to_match_a_rival(call, arguments, latency):
    assert call(f"latency_to_match({arguments})") == pytest.approx(latency)


def test_a_geometric_mean_needs_every_member(call):
    means = [call(f"list_geomean({numbers}::double[])") for numbers in ("[2, 8]", "[2, 0]", "[2, null]", "[]")]
    assert means == [pytest.approx(4), 0, None, None]


def test_stacks_sort_by_their_numbers(call):
    assert call("stack_order('unknown') < stack_order('v1.9') and stack_order('v1.9') < stack_order('v1.10')")


def test_a_higher_score_ranks_first_and_then_a_newer_result(call):
    assert call("rank_order(0.6, '2026-08-01') > rank_order(0.5, '2026-08-02')")
    assert call("rank_order(0.5, '2026-08-02') > rank_order(0.5, '2026-08-01')")


def test_a_surrogate_id_is_negative_and_the_same_in_every_build(call):
    assert call("surrogate_id('abc')") == -1 - 0x900150983CD24FB  # The MD5 of "abc" begins so.
    assert call("surrogate_id(null::varchar)") is None


def test_axes_match_in_any_order_and_letter_case(call):
    assert call("""axis_terms('{"N": 8, "batch": 2}')""") == ["batch=2", "n=8"]


@pytest.mark.parametrize(
    "moment",
    ["'2026-08-02'", "date '2026-08-02'", "'2026-08-02 09:00:00+09:00'", "timestamptz '2026-08-01 23:00:00-01'"],
)
def test_an_offset_is_applied(call, moment):
    assert call(f"in_utc({moment})") == datetime(2026, 8, 2)


@pytest.mark.parametrize(
    ("origin", "first_live_at", "effective"),
    [
        ("undated", "'2026-08-02'", datetime(2026, 8, 1, 23, 59, 59, 999999)),
        ("undated", "'2026-08-09'", datetime(2026, 8, 5)),
        ("undated", "null", datetime(2026, 8, 5)),
        ("dated", "'2026-08-02'", datetime(2026, 8, 5)),
    ],
)
def test_an_undated_file_counts_as_read_before_the_first_live_read(call, origin, first_live_at, effective):
    assert call(f"effective_time('{origin}', timestamp '2026-08-05', {first_live_at}::timestamp)") == effective


@pytest.mark.parametrize(
    ("unread", "has_row", "covers"),
    [
        ("[]", False, True),
        ("[2]", False, True),
        ("[1]", False, False),
        ("[null]", False, False),
        ("[null]", True, True),
    ],
)
def test_a_board_covers_a_user_unless_a_quarantined_row_may_be_theirs(call, unread, has_row, covers):
    assert call(f"board_covers_user({unread}::bigint[], 1, {has_row})") is covers


def placing(**changes):
    usual = {
        **{"definition": "'a'", "gpu": "'B200'", "stack_version": "'v1'", "ineligible_reason": "null::varchar"},
        **{"rank": "null::bigint", "published_sol_score": "0.5::double", "latency_ms": "2::double", "is_correct": True},
        "submitted_at": "timestamp '2026-08-02'",
    }
    return "{" + ", ".join(f"'{name}': {value}" for name, value in (usual | changes).items()) + "}"


def test_only_results_of_one_group_are_compared(call):
    better = placing(published_sol_score="0.75::double", latency_ms=1)
    assert list(call(f"comparison({better}, {placing()})").values()) == [[], 0.25, 2, True]
    assert call(f"comparison({placing(is_correct=False)}, {placing()})")["times_faster"] is None
    elsewhere = placing(definition="'b'", gpu="'H100'", stack_version="'v2'")
    differences = ["definition", "gpu", "stack_version"]
    assert list(call(f"comparison({elsewhere}, {placing()})").values()) == [differences, None, None, None]


@pytest.mark.parametrize(
    ("one", "other", "is_ahead"),
    [
        ({"submitted_at": "timestamp '2026-08-03'"}, {}, True),
        ({"submitted_at": "timestamp '2026-08-03'", "published_sol_score": 0.4}, {}, False),
        ({"rank": 1}, {"rank": 2}, True),
        ({"rank": 1}, {}, False),
        ({"submitted_at": "null::timestamp"}, {}, None),
        ({"submitted_at": "null::timestamp", "published_sol_score": 0.6}, {}, True),
        ({"published_sol_score": "null::double"}, {}, None),
        ({"published_sol_score": 0.9}, {"ineligible_reason": "'private'"}, None),
    ],
)
def test_which_of_two_results_is_ahead(call, one, other, is_ahead):
    assert call(f"comparison({placing(**one)}, {placing(**other)})")["is_ahead"] is is_ahead


def test_a_formats_last_report_is_its_newest_that_is_dated_and_not_refuted(check):
    given = {
        "core.reads": """
            read_id adapter origin  read_at
            1       api     live    2
            2       api     dated   1
            3       api     undated 9
            4       page    dated   3
            5       page    dated   4""",
        "facts.submission_observations": rows("read_id content_id \n 1 1 \n 2 2 \n 3 3 \n 4 4 \n 5 5", submission_id=1),
        "core.checked_claims": "read_id content_id is_refuted \n 4 4 false \n 5 5 true",
    }
    check("last_reports()", given, "first_read_id read_id content_id \n 2 1 1 \n 4 4 4")


def test_a_timing_takes_the_nearest_baseline_or_else_the_next_case_left(check):
    given = {
        "core.current_cases": rows(
            "case_index terms baseline_ms \n 0 [n=1] 1 \n 1 [n=1] 5 \n 2 [n=1] 9 \n 3 [k=4,n=2] 1", definition="a"
        ),
        "trials": rows(
            """
            position axes       baseline_ms
            0        '{"N": 1}' -
            1        '{"N": 1}' 4
            2        '{"N": 1}' -
            3        '{"N": 1}' -
            4        '{"N": 2}' -
            5        '{"N": 3}' -""",
            run_id=1,
            definition="a",
        ),
    }
    check("matched_cases('trials')", given, "position case_index \n 0 0 \n 1 1 \n 2 2 \n 3 0 \n 4 3")


def trial_inputs(trials, case_count):
    cases = [{"definition": "a", "case_index": n, "baseline_ms": 3, "sol_ms": 1} for n in range(case_count)]
    return {
        "core.bounds": "definition gpu sol_geomean_ms \n a B200 1",
        "cases": cases,
        "core.current_cases": [case | {"terms": f"[n={case['case_index']}]"} for case in cases],
        "trials": [row | {"definition": "a", "position": n} for n, row in enumerate(rows(trials))],
    }


def test_a_case_has_the_mean_of_its_trials_and_one_failure_fails_it(check):
    trials = """
        run_id axes       status  latency_ms
        1      '{"N": 0}' PASSED  2
        1      '{"N": 0}' PASSED  4
        1      '{"N": 1}' PASSED  1
        1      '{"N": 1}' TIMEOUT -
        1      '{"N": 2}' -       -"""
    expect = """
        case_index status  trial_count latency_ms speedup sol_score points_lost
        0          PASSED  2           3          1       0.5       0.125
        1          TIMEOUT 2           -          -       0         0.25
        2          MISSING 0           -          -       0         0.25
        3          MISSING 0           -          -       0         0.25"""
    check("trial_cases('trials')", trial_inputs(trials, case_count=4), expect)


def test_a_trial_takes_the_place_of_a_result_that_it_ties(check):
    trials = """
        run_id axes       status latency_ms
        1      '{"N": 0}' PASSED 1
        2      '{"N": 0}' PASSED 1
        2      '{"N": 1}' PASSED 1
        3      '{"N": 0}' PASSED 3
        3      '{"N": 1}' PASSED 3
        4      '{"N": 0}' PASSED 0.5
        4      '{"N": 1}' PASSED 1.125"""
    board = """
        stack_version rank username published_sol_score
        v1            1    ann      0.9
        v1            2    bob      0.6
        v1            3    cat      0.5
        v2            1    dan      0.7"""
    given = trial_inputs(trials, case_count=2) | {
        "leaderboard": rows(board, definition="a", gpu="B200", submitted_at=1)
    }
    expect = """
        run_id sol_score latency_ms speedup fast_1_count passed_count rank entrants next_username gap_to_next
        1      0.5       1          3       1            1            -    3        -             -  # Lacks a case.
        2      1         1          3       2            2            1    3        -             -
        3      0.5       3          1       0            2            3    3        bob           0.1
        4      0.970588  0.75       4       2            2            1    3        -             -"""
    check("trial_scores('trials', 'v1')", given, expect)
    # A score of 0.9 takes 1 + 2/9 ms on both cases, or 1.5 ms on one if the other stays under the bound.
    expect = "run_id is_below_bound max_slowdown \n 1 false - \n 2 false 1.222222 \n 3 false 1 \n 4 true 1.333333"
    check("trial_scores('trials', 'v1')", given, expect)


@pytest.mark.parametrize(("span", "expect"), [("v1 - 5", "1 true"), ("v1 5 -", "- false"), ("v2 - 5", "- false")])
def test_a_trial_is_first_on_an_empty_board_but_not_on_an_unread_one(check, span, expect):
    given = trial_inputs("""run_id axes status latency_ms \n 1 '{"N": 0}' PASSED 2""", case_count=1)
    given["core.doubts"] = doubted(span[3:], definition="a", gpu="B200", stack_version=span[:2])
    check("trial_scores('trials', 'v1')", given, f"rank is_complete \n {expect}")


def with_board(trials, board):
    """One case, on which 2 ms scores 2/3 and 3 ms scores 0.5. The overall score is over ten definitions."""
    entries = rows(board, definition="a", gpu="B200", stack_version="v1", submitted_at=1)
    given = trial_inputs(trials, case_count=1)
    return given | {
        "trials": [trial | {"axes": '{"N": 0}'} for trial in given["trials"]],
        "leaderboard": entries,
        "user_names": [{key: entry[key] for key in ("user_id", "username")} for entry in entries if entry["user_id"]],
        "core.scored_submissions": "username \n eve",
        "core.known_definitions": "definition is_counted \n a true",
        "core.collections": "collection definition_count \n all 10",
    }


BOARD = """
    rank user_id username published_sol_score is_below_bound
    1    1       ann      1                   true
    2    2       bob      0.8                 false
    3    3       cat      0.5                 false
    4    4       dan      0.5                 false
    5    -       eve      0.25                false"""


@pytest.mark.parametrize(
    ("who", "trial", "expect"),
    [
        ("1", "PASSED 2", "false 1 1 0 - -"),
        ("2", "PASSED 7", "false 2 2 0 - -"),  # Slower than the entries below, which stay below.
        ("3", "PASSED 2", "true 3 3 0.016667 bob -"),
        ("3", "PASSED 3", "false 3 3 0 bob -"),
        ("4", "PASSED 3", "true 4 3 0 bob 1"),  # The same score again, but now the newer of a tie.
        ("'eve'", "PASSED 2", "true 5 3 0.041667 bob 1.5"),
        ("[4, 2, 99]", "PASSED 2", "false 2 2 0 - -"),
        ("99", "PASSED 2", "true - 3 0.066667 bob 1.5"),
        ("4", "TIMEOUT -", "false 4 4 0 - -"),
        ("99", "TIMEOUT -", "false - - 0 - -"),
        ("null", "PASSED 2", "- - 3 - bob 1.5"),
    ],
)
def test_what_a_run_would_do_for_its_user(check, who, trial, expect):
    columns = "is_improvement current_rank rank standings_gain next_username max_slowdown"
    given = with_board(f"run_id status latency_ms \n 1 {trial}", BOARD)
    check(f"trial_scores('trials', 'v1', who := {who})", given, f"{columns} \n {expect}")


def test_the_speedups_aim_at_results_within_the_bound(check):
    trials = "run_id status latency_ms \n 1 PASSED 6 \n 2 PASSED 1.25 \n 3 TIMEOUT -"
    expect = """
        run_id rank next_username speedup_to_next speedup_to_first below_bound_ahead
        1      5    dan           2               4                1
        2      2    -             -               -                1
        3      -    -             -               -                -"""
    check("trial_scores('trials', 'v1')", with_board(trials, BOARD), expect)


def test_a_retired_definition_adds_nothing_and_an_unread_board_promises_nothing(check):
    given = with_board("run_id status latency_ms \n 1 PASSED 2", BOARD)
    call, columns = "trial_scores('trials', 'v1', who := 4)", "is_improvement rank standings_gain"
    check(call, given | {"core.known_definitions": "definition is_counted \n a false"}, f"{columns} \n true 3 0")
    check(call, given | {"leaderboard": []}, f"{columns} \n - - -")


def test_the_best_of_takes_each_case_from_the_run_that_passed_it_fastest(check):
    trials = """
        run_id axes       status  latency_ms
        1      '{"N": 0}' PASSED  2
        1      '{"N": 1}' PASSED  1
        1      '{"N": 1}' TIMEOUT -
        2      '{"N": 0}' PASSED  1
        2      '{"N": 0}' PASSED  4
        2      '{"N": 1}' PASSED  5
        2      '{"N": 2}' TIMEOUT -"""
    expect = "position status latency_ms chosen_run_id \n 0 PASSED 2 1 \n 1 PASSED 5 2 \n 2 TIMEOUT - - \n 3 - - -"
    check("trial_best_of('trials')", trial_inputs(trials, case_count=4), expect)


@pytest.mark.parametrize(
    ("trials", "expect"),
    [
        ("timer:a 2:b 3:c 1:a", "1 2 3"),
        ("1:a timer:b 2:b 3:c", "1 2 3"),
        ("1 timer 3 2", "1 2 3"),
        ("1 timer timer 2 3", "1 2 3"),
        ("1 timer 3 timer 2", "1 2 3"),
        ("1 timer 3 3 2 5", "2 2 4"),
        ("1 timer 3 1 timer 3", "1 - 3"),
        ("1 timer 3 crash", "1 - 3"),
        ("1 crash 3 1 2 3", "1 - 3"),
        ("1:a timer:b 3:c 1:a", "1 - 3"),
    ],
)
def test_a_retry_finds_the_case_whose_timer_failed_among_cases_with_the_same_axes(check, trials, expect):
    """A trial is its latency or its failure, and after a colon its uuid."""
    logs = {"timer": "No timing results for methodology: cupti", "crash": "CUDA error"}
    table = []
    for outcome, _, uuid in (trial.partition(":") for trial in trials.split()):
        result = f"RUNTIME_ERROR - '{logs[outcome]}'" if outcome in logs else f"PASSED {outcome} -"
        table.append(f"1 {{}} {result} {uuid or '-'}")
    given = trial_inputs("\n".join(["run_id axes status latency_ms log uuid", *table]), case_count=3)
    given["cases"] = [case | {"axes": "{}"} for case in given["cases"]]
    expected = [f"{index} {ms}" for index, ms in enumerate(expect.split())]
    check("trial_cases('trials')", given, "\n".join(["case_index latency_ms", *expected]))


@pytest.mark.parametrize("who", ["1", "'ann'"])
def test_headroom_covers_every_counted_definition(check, who):
    given = {
        "user_names": "user_id username valid_to \n 1 ann - \n 2 ann 5 \n 2 bob -",
        "core.known_definitions": rows(
            "definition \n led \n behind \n untried \n empty \n unread", collection="l1", is_counted=True
        ),
        "core.doubts": doubted(definition="empty", **GROUP),
        "core.collections": "collection definition_count \n l1 5 \n all 10",
        "core.bounds": "definition gpu baseline_geomean_ms sol_geomean_ms \n behind B200 3 1 \n empty B200 3 1",
        "leaderboard": rows(
            """
            definition rank user_id username published_sol_score latency_ms
            led        1    1       ann      0.9                 1
            behind     1    2       bob      0.8                 1.5
            behind     2    3       cat      0.5                 3
            behind     3    1       ann      0.25                7
            untried    1    2       bob      0.8                 2
            untried    2    3       cat      0.4                 5""",
            **GROUP,
        ),
    }
    gaps = """
        definition rank entrants next_username gap_to_next gap_to_first collection_gain_to_first overall_gain_to_first
        led        1    1        -             -           0            0                        0
        behind     3    3        cat           0.25        0.55         0.11                     0.055
        untried    -    2        cat           0.4         0.8          0.16                     0.08
        empty      -    0        -             -           0.5          0.1                      0.05
        unread     -    0        -             -           -            -                        -"""
    latencies = """
        definition estimated_latency_to_next_ms estimated_latency_to_first_ms
        led        -                            -
        behind     3                            1.5
        untried    5                            2
        empty      -                            3
        unread     -                            -"""
    expect = [gap | latency for gap, latency in zip(rows(gaps), rows(latencies), strict=True)]
    check(f"headroom({who})", given, expect)


@pytest.mark.parametrize(("team", "expect"), [("1", "bob 1 0"), ("user_id", "ann 2 0.3 \n bob 1 0")])
def test_each_team_has_its_own_headroom(check, team, expect):
    board = "rank user_id username published_sol_score \n 1 2 bob 0.8 \n 2 1 ann 0.5"
    given = {
        "core.known_definitions": "definition is_counted \n a true \n b false",
        "leaderboard": rows(board, definition="a", **GROUP),
    }
    members = f"with members as (select user_id, username, {team} as team from leaderboard)"
    check("team_headroom('members')", given, f"username rank gap_to_first \n {expect}", members)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("[-0.1]", "fell by 10.0%"),
        ("[0.05, 129, -0.015, 0, null]", "rose by 5.0% to 12900.0% on 2 and fell by 1.5% on 1"),
        ("[0, null]", None),
    ],
)
def test_moves_are_spelled_by_direction_and_size(call, changes, words):
    assert call(f"spell_moves({changes})") == words


def test_a_small_share_is_not_rounded_to_nothing(call):
    assert (call("spell_percent(0.0001)"), call("spell_percent(0.001)")) == ("under 0.1%", "0.1%")


def test_boards_share_a_row_under_ranks_of_their_own(check):
    given = {
        "facts.boards": """
            content_id row_ids ranks
            1          [7]     [1]
            2          [8,7]   [1,3]
            3          []      []
            4          [7,9]   [1,2]  # An export hides a private row.""",
        "facts.board_rows": "row_id user_id \n 7 1 \n 8 2",
    }
    check("rows_on('facts.boards')", given, "content_id rank user_id \n 1 1 1 \n 2 1 2 \n 2 3 1 \n 4 1 1")
