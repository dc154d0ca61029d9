"""The models that bound a score, estimate it and move it to other bounds."""

import math

import pytest

from tests.warehouse.models.harness import rows

BOUNDS = "definition gpu \n a B200"
GROUP = {"definition": "a", "gpu": "B200", "stack_version": "v1"}
# At 4 ms and a listed speedup of 1.25, its cases take 8 and 2 ms, and score 0.5, or 2 and 8 ms, and score 0.65.
TWO_CASES = {
    "bounds_id": 1,
    "definition": "a",
    "baselines_ms": [4, 4],
    "sols_ms": [2, 1],
    "baseline_geomean_ms": 4,
    "distances": [-1, 1],
}


def test_bounds_that_come_back_are_one_version_and_dummies_are_none(check):
    def version(number, sols_ms, **columns):
        cases = [{"axes": "{}", "baseline_ms": 4, "sol_ms": ms} for ms in sols_ms]
        return {"definition": "a", "version": number, "cases": cases} | columns

    versions = [
        version(1, [2, 1], valid_to=2),
        version(2, [1, 1], valid_to=3),
        version(3, [3, 3], valid_to=4, is_dummy_bound=True),
        version(4, [2, 1]),
    ]
    expect = "bounds_id sols_ms valid_to \n 1 [1,1] 3 \n 2 [2,1] -"
    check("bounds_versions", {"temp.definition_versions": versions}, expect)


def test_the_spread_gives_the_listed_ratio(call):
    assert call("speedup_spread([-1, 1]::double[], 1.25)") == pytest.approx(math.log(2))
    assert call("speedup_spread([-1, 1]::double[], 0.99999)") == call("speedup_spread([0]::double[], 2)") == 0


def test_modelled_cases_gain_more_with_more_headroom_or_alike_without_a_listed_speedup(check):
    results = "values (1, 'a', 'B200', 4, 1.25), (2, 'a', 'B200', 2, null), (3, 'a', 'H100', 4, 1.25)"
    given = {"core.bounds": BOUNDS, "core.bounds_versions": [TWO_CASES, TWO_CASES | {"valid_to": 1}]}
    expect = "result_id case_index latency_ms \n 1 0 8 \n 1 1 2 \n 2 0 2 \n 2 1 2"
    table = f"select * from ({results}) as t(result_id, definition, gpu, latency_ms, avg_speedup)"
    check("modelled_cases('argument')", given, expect, f"with argument as ({table})")


def test_the_estimate_is_the_score_of_the_modelled_cases(check):
    listed = rows("submission_id avg_speedup \n 1 1.25 \n 2 -", **GROUP, latency_ms=4)
    given = {"core.bounds": BOUNDS, "core.bounds_versions": [TWO_CASES], "temp.current_submissions": listed}
    check("spread_estimates", given, "submission_id sol_score \n 1 0.5")


def test_one_case_is_furthest_out_when_the_others_are_equal(call):
    # Speedups of 4, 1/2 and 1/2 have a mean of 5/3, and those of 1/4, 2 and 2 one of 17/12.
    assert call("lone_case_reach(3, 2 / 3, 1)") == pytest.approx(math.log(4))
    assert call("lone_case_reach(3, 5 / 12, -1)") == pytest.approx(-math.log(4))
    assert call("lone_case_reach(1, 0.5, 1)") == 0


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("log_weight", "weight"), [(0.2, 0.01), (-0.5, 0.6), (0.4, -0.3), (-0.3, 0.05), (0, 0)])
def test_a_peak_is_the_highest_point_of_a_fine_grid(call, side, log_weight, weight):
    shares = [0, 0.1, 0.5, 0.9, 1, 1.5]
    peaks = call(f"case_peaks({shares}::double[], 1.2, 0.1, 8, {side}, {log_weight}, {weight})")
    height = f"{side} * case_score(1 / (1.2 * y), 1, share) - ({log_weight}) * ln(y) - ({weight}) * y"
    grid = call(f"[list_max([{height} for y in [i / 1e4 for i in range(1000, 80001)]]) for share in {shares}]")
    assert all(-1e-9 <= peak - highest < 1e-3 for peak, highest in zip(peaks, grid, strict=True))


@pytest.mark.parametrize(("slope", "curvature", "stiffness"), [(0, 0, 0), (0.3, 0.1, 0.2), (-2, 1, 5)])
def test_any_weights_give_true_limits(call, slope, curvature, stiffness):
    known = {"shares": [0.5, 0.25], "gain": 1, "mean": 1.25, "mean_slack": 0, "log_slack": 0, "lowest": 0.5}
    known |= {"highest": 2, "slope": slope, "curvature": curvature, "stiffness": stiffness}
    assert 0 <= call(f"score_limit(-1, {known})") <= 0.5 + 1e-9
    assert 0.65 - 1e-9 <= call(f"score_limit(1, {known})") <= 1


def test_timed_scores_count_a_missing_case_as_zero(call):
    assert call("timed_score([3, null], 1, [4, 4], [2, 1])") == 0.25


def test_a_score_is_held_against_the_bounds_that_its_row_names(check):
    runs = """select *, 4 as latency_ms, 1.25 as avg_speedup, 0.65 as sol_score, 1 as fast_1_count, 2 as fast_1_total
        from (values (1, 1), (2, 2), (3, null)) as t(submission_id, bounds_id)"""
    given = {"core.bounds_versions": [TWO_CASES, TWO_CASES | {"bounds_id": 2, "sols_ms": [0.1, 0.1]}]}
    check(
        "checked_scores('argument')",
        given,
        "submission_id is_possible \n 1 true \n 2 false \n 3 -",
        f"with argument as ({runs})",
    )


def test_which_scores_are_possible(check):
    table = """
        submission_id gpu  avg_speedup sol_score is_possible
        1             B200 1.25        0.5       true
        2             B200 1.25        0.65      true
        3             B200 1.25        0.4       false
        4             B200 1.25        0.75      false
        5             B200 0.9         0.5       false # No arithmetic mean is under the geometric one.
        6             B200 -           0.99      true
        7             H100 1.25        0.5       -
        8             B200 1.25        0.65      false # Its timings are known, and are the other pair."""
    listed = rows(table, definition="a", latency_ms=4, has_result=True)
    expect = [{"submission_id": row["submission_id"], "is_possible": row.pop("is_possible")} for row in listed]
    given = {
        "core.bounds": BOUNDS,
        "core.bounds_versions": [TWO_CASES, TWO_CASES | {"bounds_id": 2, "valid_to": 1}],
        "core.scored_cases": "submission_id case_index latency_ms \n 8 0 8 \n 8 1 2",
        "core.scored_submissions": [*listed, listed[0] | {"submission_id": 9, "has_result": False}],
    }
    check("score_checks", given, expect)


def test_a_result_without_a_telling_speedup_is_held_to_its_cases_faster(check):
    table = """
        user_id submission_id latency_ms fast_1_count fast_1_total sol_score is_possible
        1       -             4          1            2            0.25      true
        2       -             4          1            2            0.75      true
        3       -             4          1            2            0.24      false
        4       -             4          1            2            0.76      false
        5       -             4          1            3            0.99      true  # Counted on other cases.
        6       -             3.9        2            2            0.512     true
        7       -             3.9        2            2            0.6       false # Both were only just faster.
        8       -             4.1        0            2            0.49      true
        9       -             4.1        0            2            0.4       false # Both were only just slower.
        10      1             4          1            2            0.65      true  # It lists the geometric mean.
        11      2             4          1            2            0.3       false # Its speedup tells more.
        12      3             4          1            2            0.3       true  # Rescored since it was listed.
        13      4             4          1            2            0.3       true  # Timed again since."""
    results = rows(table, **GROUP, is_current=True)
    expect = [{"user_id": row["user_id"], "is_possible": row.pop("is_possible")} for row in results]
    given = {
        "core.bounds": BOUNDS,
        "core.bounds_versions": [TWO_CASES],
        "core.results": [*results, results[0] | {"is_current": False}],
        "submissions": """
            submission_id published_sol_score latency_ms published_avg_speedup
            1             0.65                4          1
            2             0.3                 4          1.25
            3             0.5                 4          1.25
            4             0.3                 5          1.25""",
    }
    check("result_checks", given, expect)


def test_a_speedup_is_geometric_up_to_rounding(call):
    assert call("is_geometric_speedup(1.2346, 1.23456, 1)") and call("is_geometric_speedup(2.04, 2, 0.00002)")
    assert not call("is_geometric_speedup(1.2347, 1.23456, 1)")


def test_a_submission_that_a_board_leaves_out_is_still_checked(check):
    given = {
        "core.results": "submission_id is_current \n 1 true \n 2 false \n 3 false",
        "left_out": "submission_id \n 2",
    }
    check("results_to_check()", given, "submission_id \n 1 \n 2")


def test_rescoring_moves_published_scores_and_chooses_each_users_best_anew(check):
    # Bringing the first bound to 0 takes 2/3 - 1 = -1/3 from a case of 2 ms, and adds 1/3 - 1/4 to one of 8 ms.
    results = """
        result_id submission_id entrant_id user_id gpu  latency_ms sol_score sort_key
        1         1             1          1       B200 4          0.65      3 # Known to take 2 and 8 ms.
        2         2             1          1       B200 4          0.49      1 # Modelled as 8 and 2 ms.
        3         -             2          2       B200 4          0.51      2 # Taken as 4 and 4 ms."""
    given = {
        "core.bounds": BOUNDS,
        "core.bounds_versions": [TWO_CASES],
        "core.current_cases": rows("case_index sol_ms \n 0 2 \n 1 1", definition="a", axes="{}", baseline_ms=4),
        "core.scored_cases": rows("case_index latency_ms \n 0 2 \n 1 8", submission_id=1, definition="a"),
        "core.scored_submissions": "submission_id latency_ms avg_speedup \n 1 4 1.25 \n 2 4 1.25",
        "core.results": rows(results, **GROUP, group_id=1, is_current=True),
        "core.current_ranks": rows("user_id rank \n 1 1 \n 2 2", **GROUP),
    }
    expect = """
        user_id submission_id rank published_sol_score rescored_sol_score rescored_rank
        1       2             1    0.49                0.531667           1
        2       -             2    0.51                0.51               2"""
    bounds = "select 'a' as definition, 0 as case_index, null as baseline_ms, 0 as sol_ms"
    check("rescore('argument')", given, expect, f"with argument as ({bounds})")
