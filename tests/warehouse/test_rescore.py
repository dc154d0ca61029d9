"""`rescore`, held to the true rescoring of drawn timings."""

from copy import deepcopy
from datetime import datetime
from random import Random
from statistics import median, quantiles
from types import SimpleNamespace

import duckdb
import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from pipeline.demo.totals import benchmark_results
from tests.support.cli import CHECKOUT, Cli
from tests.support.prebuilt import prebuilt
from tests.support.saved import save_snapshot
from tests.support.timings import draw_timings, true_score

KERNELS, USERS = 20, 50
# Each gives the factors of a case's baseline and bound.
CHANGES = {
    "Every bound halved": lambda random: (1, 0.5),
    "Each bound times 0.5 to 2": lambda random: (1, 2 ** random.uniform(-1, 1)),
    "Every baseline 20% faster": lambda random: (0.8, 1),
}


@prebuilt
def drawn(folder):
    """The same results three times over: listed with their timings, listed without, and on boards alone."""
    random, upstream = Random(1), generate(seed=1, kernels=KERNELS, submissions=0)
    for kernel_id, kernel in upstream.kernels.items():
        for user_id in range(1, USERS + 1):
            upstream.submit(kernel_id, user_id, datetime(2026, 8, 1), timings=draw_timings(random, kernel))
    listed, boards, timed = (Cli(folder / name) for name in ("listed", "boards", "timed"))
    listed("load", save_snapshot(folder / "listed-files", upstream))
    upstream.window = 0
    with StandIn(upstream).serving() as url:
        boards("ingest", "--base-url", url)
    for row in upstream.all_rows():
        row["benchmark_results"] = benchmark_results(upstream.kernels[row["kernel_id"]], upstream.timings[row["id"]])
    timed("load", save_snapshot(folder / "timed-files", upstream))
    return SimpleNamespace(upstream=upstream, listed=listed, boards=boards, timed=timed)


def rescoring(drawn, cli, change):
    """For each result: the published score, ours under the change, and the true one."""
    random, kernels, bounds = Random(2), deepcopy(drawn.upstream.kernels), []
    for kernel in kernels.values():
        for index, case in enumerate(kernel["workloads"]):
            for name, factor in zip(("baseline_latency_ms", "sol_ms"), CHANGES[change](random), strict=True):
                case[name] *= factor
            figures = {"baseline_ms": case["baseline_latency_ms"], "sol_ms": case["sol_ms"]}
            bounds.append({"definition": kernel["name"], "case_index": index, **figures})
    query = """with bounds as (select unnest(?, recursive := true))
        select definition, user_id, rescored_sol_score from rescore('bounds')"""
    ours = {(definition, user_id): score for definition, user_id, score in cli.query(query, bounds)}
    assert len(ours) == KERNELS * USERS
    return [
        (
            row["sol_score"],
            ours[row["kernel_name"], row["user_id"]],
            true_score(kernels[row["kernel_id"]], drawn.upstream.timings[row["id"]]),
        )
        for row in drawn.upstream.all_rows()
    ]


def median_and_tail(errors):
    return f"{median(errors):.4f} / {quantiles(errors, n=20)[-1]:.3f}"


@pytest.mark.parametrize("change", CHANGES)
def test_known_timings_are_rescored_exactly(drawn, change):
    assert max(abs(ours - true) for _, ours, true in rescoring(drawn, drawn.timed, change)) < 2e-6


@pytest.mark.parametrize("change", CHANGES)
def test_the_error_is_a_small_part_of_the_change_and_is_what_the_manual_says(drawn, change):
    listed, boards = (rescoring(drawn, cli, change) for cli in (drawn.listed, drawn.boards))
    moves = [abs(published - true) for published, _, true in listed]
    errors = [[abs(ours - true) for _, ours, true in results] for results in (listed, boards)]
    assert max(map(median, errors)) < median(moves) / 5
    line = f"| {change} | {' | '.join(map(median_and_tail, [moves, *errors]))} |"
    assert line in (CHECKOUT / "docs/internals/score-intervals.md").read_text(encoding="utf-8").splitlines()


def test_unchanged_bounds_change_nothing(demo_warehouse):
    expected = demo_warehouse.query("select *, published_sol_score, rank from leaderboard order by all")
    for bounds in ("from cases", "from cases limit 0", "select * replace (null as sol_ms) from cases"):
        assert demo_warehouse.query(f"with results as ({bounds}) from rescore('results') order by all") == expected


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("select * replace ('misspelt' as definition) from first", "case 0 of misspelt is unknown"),
        ("select * replace (99 as case_index) from first", "case 99 of 001_synthetic_rmsnorm is unknown"),
        ("select * replace (0.4 as case_index) from first", "case 0.4 of 001_synthetic_rmsnorm is unknown"),
        ("select * replace (null as case_index) from first", "case null of"),
        ("select * replace (unnest([1, 2]) as sol_ms) from first", "is given twice"),
        ("select * replace (-1 as sol_ms) from first", "has a negative"),
        ("select * replace ('nan' as baseline_ms) from first", "not a number"),
        ("select * exclude (sol_ms) from first", 'for rescore" does not have a column named "sol_ms"'),
        ("select * exclude (definition) from first", 'for rescore" does not have a column named "definition"'),
    ],
)
@pytest.mark.parametrize("query", ["from rescore('b')", "select count(*) from rescore('b') where definition = '002'"])
def test_bad_bounds_are_an_error(demo_warehouse, bounds, message, query):
    with pytest.raises(duckdb.Error, match=message):
        demo_warehouse.query(f"with first as (from cases order by all limit 1), b as ({bounds}) {query}")
