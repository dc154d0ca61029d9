import math
from itertools import product
from statistics import fmean, geometric_mean, pstdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import submission_row
from tests.support.saved import page, save

times = st.floats(1e-6, 1e4)


@pytest.fixture(scope="module")
def case_score(demo_warehouse):
    with demo_warehouse.connect() as connection:
        query = "select case_score(?::double, ?::double, ?::double)"
        yield lambda *arguments: connection.execute(query, arguments).fetchall()[0][0]


@settings(derandomize=True, deadline=None)
@given(times, times, times, times)
def test_the_case_score_is_bounded_and_never_rewards_slowness(case_score, one, other, baseline, bound):
    fast, slow = sorted((one, other))
    assert 1 >= case_score(fast, baseline, bound) >= case_score(slow, baseline, bound) >= 0


@settings(derandomize=True, deadline=None)
@given(times, st.floats(1.01, 1e3), st.floats(0.01, 100))
def test_the_case_score_has_its_anchors_in_any_unit(case_score, bound, ratio, unit):
    baseline = bound * ratio
    assert case_score(bound, baseline, bound) == case_score(bound / 2, baseline, bound) == 1
    assert case_score(baseline, baseline, bound) == 0.5
    assert case_score(None, baseline, bound) == case_score(baseline, bound, bound) == 0
    third = bound + 2 * (baseline - bound)
    assert case_score(third * unit, baseline * unit, bound * unit) == pytest.approx(1 / 3)


def kernel_with(upstream, cases, **changes):
    workloads = [{"axes": axes, "baseline_latency_ms": baseline, "sol_ms": bound} for axes, baseline, bound in cases]
    return upstream.kernels[1] | {"workloads": workloads} | changes


def formula(latency, baseline, bound):
    return 1 if latency <= bound else (baseline - bound) / (latency - bound + baseline - bound)


def test_estimates_follow_the_documented_models_and_need_real_bounds(cli, tmp_path, upstream):
    cases = [({"n": 1}, 1.0, 0.5), ({"n": 2}, 4.0, 0.25), ({"n": 3}, 2.0, 0.1)]
    gaps = [math.log(baseline / bound) for _, baseline, bound in cases]
    gains = [2 * math.exp(0.5 * (gap - fmean(gaps)) / pstdev(gaps)) for gap in gaps]
    spread = fmean(formula(b / gain, b, s) for gain, (_, b, s) in zip(gains, cases, strict=True))
    even = fmean(formula(b / 2, b, s) for _, b, s in cases)
    plain = formula(1.0, 2.0, geometric_mean(bound for *_, bound in cases))
    rows = [
        submission_row(1, latency_ms=1.0, avg_speedup=fmean(gains)),
        submission_row(2, latency_ms=1.0, avg_speedup=2.0),
        submission_row(3, latency_ms=1.0, avg_speedup=fmean(gains), sol_score=0.1),
        submission_row(4, latency_ms=0.1),
        submission_row(5, latency_ms=1.0, gpu_type="H100"),
        submission_row(6, latency_ms=1.0, kernel_id=2),
        submission_row(7, latency_ms=1.0),
    ]
    dummy = kernel_with(upstream, cases, id=2, name="002_dummy", sol_is_dummy=True)
    cli("load", save(tmp_path / "all.json", [kernel_with(upstream, cases), dummy, page(rows)]))

    assert cli.query(
        """select recomputed_sol_score, score_method, recomputed_speedup, is_below_bound
        from submissions order by submission_id"""
    ) == [
        pytest.approx((spread, "estimate", 2, False)),
        pytest.approx((even, "estimate", 2, False)),
        pytest.approx((spread, "estimate", 2, False)),
        pytest.approx((1, "estimate", 20, True)),
        (None, None, None, None),
        pytest.approx((None, None, 2, None)),
        pytest.approx((plain, "estimate", 2, False)),
    ]


def test_results_find_their_cases_by_axes_then_baseline_then_turn(cli, tmp_path, upstream):
    same = {"N": 1, "width": 8}
    cases = [(same, 2.0, 1.0), ({"N": 2, "width": 8}, 3.0, 1.0), (same, 4.0, 1.0), (same, 4.0, 1.0)]

    def result(n, latency, baseline=None):
        return {"workload_axes": {"n": n}, "latency_ms": latency, "baseline_latency_ms": baseline}

    results = {
        1: [result(1, 1.3, 4.0), result(2, 1.2, 3.0), result(1, 1.4, 4.0), result(1, 1.1, 2.0)],
        2: [result(1, 1.1), result(1, 1.3), result(2, 1.2), result(1, 1.4)],
        3: [result(1, None), result(1, 2.0, 2.0), result(9, 1.0)],
    }
    rows = [submission_row(key, benchmark_results=own) for key, own in results.items()]
    cli("load", save(tmp_path / "all.json", [kernel_with(upstream, cases), page(rows)]))

    assert cli.query(
        "select list(latency_ms order by case_index) from case_results group by submission_id order by submission_id"
    ) == [
        ([1.1, 1.2, 1.3, 1.4],),
        ([1.1, 1.2, 1.3, 1.4],),
        ([2.0, None, None, None],),
    ]
    assert cli.query("select recomputed_sol_score, score_method from submissions where submission_id = 3") == [
        (0.5 / 4, "exact")
    ]


def test_no_valid_figure_is_extreme_enough_to_fail_the_build(cli, tmp_path, upstream):
    extremes = [0.0, 5e-324, 1e-300, 1.0, 9e9]
    pairs = list(product(extremes, repeat=2))
    kernels = [
        kernel_with(upstream, [({"n": 1}, *pair), ({"n": 2}, 2.0, 1.0)], id=key, name=f"extreme-{key}")
        for key, pair in enumerate(pairs)
    ]
    rows = [
        submission_row(key, kernel_id=kernel["id"], user_id=key % 25, latency_ms=ms, avg_speedup=gain, sol_score=gain)
        for key, (kernel, (ms, gain)) in enumerate(product(kernels, pairs))
    ]
    cli("load", save(tmp_path / "all.json", [*kernels, page(rows)]))
    assert cli.value("select count(*) from submissions where recomputed_sol_score not between 0 and 1") == 0
    assert cli.value("select count(recomputed_speedup) from submissions where definition = 'extreme-3'") == 0
    assert len(cli.views()["submissions"]) == len(rows)
