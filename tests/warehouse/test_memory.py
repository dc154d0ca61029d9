"""Our own limits on DuckDB's memory never fail a statement that the machine could run."""

import duckdb
import pytest

from tests.support.operations import assert_mirrors
from warehouse.memory import saving_memory

# One list cannot be moved to disk in parts, so this needs more than 40 MB at once.
LARGE = "create table large as select list(i) as numbers from range(5000000) as numbers(i)"
LIMIT = "select current_setting('memory_limit')"


@pytest.mark.parametrize("limits", [(10, 20), (10, 2000)], ids=["above every limit", "within a later one"])
def test_a_statement_that_does_not_fit_gets_more(monkeypatch, limits):
    monkeypatch.setattr("warehouse.memory.LIMITS_MB", limits)
    with duckdb.connect(config={"temp_directory": ""}) as connection:
        default = connection.execute(LIMIT).fetchall()
        with saving_memory(connection) as execute:
            execute(f"create table first as {LIMIT} as setting")
            execute(LARGE)
        assert connection.execute("from first").fetchall() == [("9.5 MiB",)]
        assert connection.execute("select len(numbers) from large").fetchall() == [(5_000_000,)]
        assert connection.execute(LIMIT).fetchall() == default


def test_a_job_and_an_export_outgrow_the_limits(cli, stand_in, upstream, monkeypatch, tmp_path):
    monkeypatch.setattr("warehouse.memory.LIMITS_MB", (1, 8))
    cli("ingest")
    assert_mirrors(cli, upstream)
    cli("export", "--format", "duckdb", "--out", tmp_path / "export")
