"""What programs may rely on: the views and their columns, from any DuckDB since 1.4.2."""

import json
import os
import re
import subprocess

import pytest

from tests.support.cli import CHECKOUT

BOARD = """definition gpu stack_version rank published_rank user_id username submission_id latency_ms
    published_sol_score recomputed_sol_score recomputed_speedup"""
CONTRACT = {
    "definitions": """definition_id definition collection tags case_count baseline_geomean_ms sol_geomean_ms
        operation_digest workload_digest""",
    "cases": "definition case_index axes baseline_ms sol_ms",
    "submissions": """submission_id definition gpu stack_version user_id username status is_eligible ineligible_reason
        submitted_at observed_at worker latency_ms fast_1_count fast_1_total published_sol_score published_avg_speedup
        recomputed_speedup recomputed_sol_score score_method latency_rank is_below_bound operation_digest
        workload_digest implementation_digest protocol_digest environment_digest run_digest comparison_key""",
    "case_results": "submission_id case_index latency_ms published_sol_score recomputed_sol_score",
    "leaderboard": BOARD,
    "leaderboard_as_of(timestamp '2026-08-01')": BOARD,
    "standings": """collection gpu stack_version rank user_id username sol_score solved_count published_rank
        published_sol_score""",
    "manifests": "digest kind body",
    "quarantine": "source locator reason raw",
    "submission_history": "submission_id status latency_ms published_sol_score valid_from valid_to",
    "case_history": "definition case_index baseline_ms sol_ms valid_from valid_to",
    "user_names": "user_id username valid_from valid_to",
    "records": "definition gpu stack_version user_id happened_at cause",
    "rank_events": "definition gpu stack_version user_id happened_at cause previous_rank rank",
    "ingest_runs": "started_at outcome requests rows_new rows_changed rows_quarantined",
}

COUNT_ROWS = """
import json, sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
connection.execute("set enable_progress_bar = false")
print(json.dumps([duckdb.__version__, [len(connection.execute(f"from {name}").fetchall()) for name in sys.argv[2:]]]))
"""


@pytest.mark.parametrize("view", CONTRACT)
def test_a_view_has_its_columns_and_plain_times(demo_warehouse, view):
    types = {name: kind for name, kind, *_ in demo_warehouse.query(f"describe from {view}")}
    assert set(CONTRACT[view].split()) <= set(types)
    assert {kind for name, kind in types.items() if name.endswith(("_at", "_from", "_to"))} <= {"TIMESTAMP"}


def test_every_view_and_column_has_a_comment(demo_warehouse):
    comments = demo_warehouse.query(
        """select view_name, column_name, views.comment, columns.comment
        from duckdb_views() as views join duckdb_columns() as columns on view_oid = table_oid
        where not views.internal"""
    )
    assert len(comments) > 200
    assert [row for row in comments if not all(row)] == []


@pytest.mark.skipif("DUCKDB_14_PYTHON" not in os.environ, reason="DUCKDB_14_PYTHON is unset; `make test` sets it")
def test_duckdb_1_4_reads_every_view(demo_warehouse):
    views = [name for (name,) in demo_warehouse.query("select view_name from duckdb_views() where not internal")]
    macros = """(select case_score(1, 2, 0.5), plain_estimate(1, 2, 0.5), speedup(1, 2), list_geomean([1, 4]),
        stack_order('v1.1'), axis_terms('{"N": 1}'))"""
    compared = "placings as a, placings as b where a.rank = 2 and (comparison(a, b)).is_ahead"
    trials = """(with trials as (select dense_rank() over (order by definition) as run_id, case_index as position,
        definition, axes, 'PASSED' as status, baseline_ms, baseline_ms as latency_ms from cases)
        from trial_scores('trials', 'v1.1') where rank > 1)"""
    of_a_team = trials.replace("'v1.1') where rank > 1", "'v1.1', who := [1, 999]) where is_improvement")
    best_of = trials.replace("trial_scores('trials', 'v1.1') where rank > 1", "trial_best_of('trials')")
    rescored = "(with halved as (select * replace (sol_ms / 2 as sol_ms) from cases) from rescore('halved'))"
    calls = [macros, compared, trials, rescored, "headroom(1)", "standings_as_of('2026-08-01')"]
    calls += [of_a_team, best_of, "headroom(null, in_collection := 'l1')"]
    names = sorted({*views, *CONTRACT, *calls})
    command = [os.environ["DUCKDB_14_PYTHON"], "-c", COUNT_ROWS, demo_warehouse.data_dir / "warehouse.duckdb", *names]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    version, counts = json.loads(done.stdout)
    assert version.startswith("1.4.")
    assert counts == [demo_warehouse.value(f"select count(*) from {name}") for name in names]


@pytest.mark.skipif("DUCKDB_14_PYTHON" not in os.environ, reason="DUCKDB_14_PYTHON is unset; `make test` sets it")
def test_duckdb_1_4_attaches_it(demo_warehouse):
    script = "import duckdb, sys; print(duckdb.execute(sys.argv[1]).fetchall()[0][0])"
    query = f"attach '{demo_warehouse.data_dir}/warehouse.duckdb' as w (read_only); select count(*) from w.leaderboard"
    count = subprocess.check_output([os.environ["DUCKDB_14_PYTHON"], "-c", script, query])
    assert int(count) == demo_warehouse.value("select count(*) from leaderboard")


def test_the_oldest_versions_that_we_claim_are_those_that_are_tested():
    def stated(name, pattern):
        return re.search(pattern + r"([\d.]+\d)", (CHECKOUT / name).read_text(encoding="utf-8"))[1]

    assert stated("pyproject.toml", "duckdb>=") == stated("constraints.txt", "duckdb==")
    assert stated("Makefile", "OLDEST_DUCKDB := ") == stated("README.md", "DuckDB from ")
    assert stated("Makefile", "OLDEST_DUCKDB := ") == stated("docs/views.md", "DuckDB client, ")
