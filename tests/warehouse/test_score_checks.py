"""The intervals, held to drawn timings whose true scores are known."""

from copy import deepcopy
from datetime import datetime
from random import Random
from types import SimpleNamespace

import pytest

from pipeline.demo.synthetic import generate
from pipeline.demo.totals import benchmark_results, column
from tests.support.cli import Cli
from tests.support.saved import page, save, save_snapshot
from tests.support.timings import draw_timings

KERNELS, ROWS_EACH = 60, 50
AT = datetime(2026, 8, 1)


def draw_cases(random):
    """Few or many, from microseconds up, all alike or not, and now and then with a bound over the baseline."""
    scale, variety = 10 ** random.uniform(-2.5, 1.5), random.choice((0, 0.3, 1, 1))
    cases = []
    for index in range(random.choice((1, 2, 3, 8, 16, 47))):
        baseline = scale * 10 ** (variety * random.random())
        bound = baseline / 10 ** (0.3 + variety * random.uniform(-0.35, 1.5))
        axes = {"batch_size": index + 1}
        cases.append({"axes": axes, "baseline_latency_ms": round(baseline, 6), "sol_ms": round(bound, 6)})
    return cases


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    random, upstream = Random(1), generate(seed=1, kernels=KERNELS, submissions=0)
    under_bound = 0
    for kernel_id, kernel in upstream.kernels.items():
        kernel["workloads"] = draw_cases(random)
        for user_id in range(ROWS_EACH):
            timings = draw_timings(random, kernel)
            under_bound += any(map(float.__lt__, timings, column(kernel, "sol_ms")))
            upstream.submit(kernel_id, user_id, AT, timings=timings)
    folder = tmp_path_factory.mktemp("drawn")
    cli = Cli(folder / "data")
    cli("load", save_snapshot(folder / "snapshot", upstream))
    with cli.connect() as connection:
        connection.execute("""create temp table checks as
            select score_checks.*, recomputed_sol_score,
                not is_geometric_speedup(published_avg_speedup, recomputed_speedup, latency_ms) as has_spread
            from score_checks join submissions using (submission_id)""")
        yield SimpleNamespace(rows=lambda sql: connection.execute(sql).fetchall(), under_bound=under_bound)


def test_no_true_score_lies_outside_its_interval(drawn):
    assert drawn.under_bound > 500
    assert drawn.rows("select count(*), count_if(is_possible) from checks") == [(KERNELS * ROWS_EACH,) * 2]
    assert drawn.rows("from checks where published_sol_score not between score_low and score_high") == []


@pytest.mark.parametrize("speedup", ["null::double", "round(recomputed_speedup, 4)"], ids=["none", "geometric"])
def test_no_true_score_is_impossible_without_an_arithmetic_speedup(drawn, speedup):
    [(possible, narrowed)] = drawn.rows(f"""
        with runs as (
            select own.* replace ({speedup} as avg_speedup)
            from results_to_check() as own join submissions using (submission_id)
        )
        select count_if(is_possible), count_if(score_high - score_low < 0.25) from checked_scores('runs')""")
    assert possible == KERNELS * ROWS_EACH and narrowed > 1000


def test_the_estimate_lies_inside_where_the_speedups_spread(drawn):
    is_outside = "(recomputed_sol_score between score_low and score_high) is not true"
    assert drawn.rows(f"from checks where has_spread and {is_outside}") == []


def test_the_intervals_are_narrow_enough_to_prove_something(drawn):
    assert drawn.rows("select median(score_high - score_low) < 0.025 from checks where has_spread") == [(True,)]


def test_the_interval_never_reads_the_score_and_exact_timings_give_a_point(cli, tmp_path, upstream):
    kernel = upstream.kernels[1]
    timings = draw_timings(Random(1), kernel)
    true = upstream.submit(1, 1, AT, timings=timings)
    exact = {"benchmark_results": benchmark_results(kernel, timings)}
    changes = [{}, {"sol_score": 0.01}, exact, exact | {"sol_score": true["sol_score"] + 0.001}]
    cli("load", save(tmp_path / "all.json", [kernel, page([true | own | {"id": i} for i, own in enumerate(changes)])]))
    right, wrong, *points = cli.query(
        "select score_low, score_high, is_possible from score_checks order by submission_id"
    )
    assert right[0] < right[1]
    assert (right, wrong) == ((*right[:2], True), (*right[:2], False))
    point = cli.value("select recomputed_sol_score from submissions where submission_id = 2")
    assert points == [(point, point, True), (point, point, False)]


def test_verify_names_an_impossible_score_and_the_earlier_bounds_that_allow_it(cli, tmp_path):
    upstream = generate(seed=1, kernels=1, submissions=0)
    old, stale = deepcopy(upstream.kernels[1]), upstream.submit(1, 1, AT, speedup=2)
    for case in upstream.kernels[1]["workloads"]:
        case["sol_ms"] /= 2
    upstream.submit(1, 2, AT, speedup=2)
    wrong = upstream.submit(1, 3, AT, speedup=2, sol_score=0.1)
    cli("load", save(tmp_path / "old.json", old), "--as-of", "2026-07-01T12:00")
    cli("load", save_snapshot(tmp_path / "new", upstream), "--as-of", "2026-08-02T12:00")

    assert cli.query("select kind, submission_id, possible_until from anomalies order by submission_id") == [
        ("score_mismatch", stale["id"], datetime(2026, 8, 2, 12)),
        ("score_mismatch", wrong["id"], None),
    ]
    first, second = (row for row in cli("verify", "--format", "json").rows if row["result"] != "ok")
    assert (first["check"], first["result"], first["subject"]) == ("scores", "difference", f"submission {stale['id']}")
    assert first["detail"].endswith("It is possible under the earlier bounds, seen replaced on 2026-08-02.")
    assert second["detail"].startswith("The published score 0.100000 is impossible: its latency, speedup and cases")
    assert "earlier" not in second["detail"]
