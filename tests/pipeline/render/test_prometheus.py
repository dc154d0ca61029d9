"""The metrics, as the official client library reads them."""

import re
from datetime import datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cli import CHECKOUT
from tests.support.operations import fill, later, status_of


def metrics_of(cli, *arguments, expect=0):
    families = list(
        text_string_to_metric_families(cli("status", "--format", "prometheus", *arguments, expect=expect).out)
    )
    assert all(family.type == "gauge" and family.documentation for family in families)
    samples = [sample for family in families for sample in family.samples]
    assert all(sample.timestamp is None for sample in samples)  # The node exporter refuses a file that has any.
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_the_metrics_pass_the_official_parser_and_equal_the_status(cli, stand_in):
    fill(cli, stand_in)
    metrics, status = metrics_of(cli, "--max-age", "1d"), status_of(cli)
    for item in ("submissions", "definitions", "ranked_results", "failing_kernels", "board_only_share"):
        assert metrics[f"pipeline_{item}"] == status[item]
    succeeded_at = datetime.fromisoformat(status["last_success_at"]).timestamp()
    assert metrics["pipeline_last_success_timestamp_seconds"] == pytest.approx(succeeded_at, abs=0.001)
    assert (metrics["pipeline_healthy"], metrics["pipeline_last_job_outcome ok"]) == (1, 1)
    assert "pipeline_healthy" not in metrics_of(cli)
    with later(days=2):
        assert metrics_of(cli, "--max-age", "1d", expect=1) == metrics | {"pipeline_healthy": 0}


def test_the_documented_metrics_exist_even_before_the_first_job(cli):
    metrics = metrics_of(cli, "--max-age", "2h", expect=1)
    documented = set(re.findall(r"\bpipeline_\w+", (CHECKOUT / "docs/monitoring.md").read_text(encoding="utf-8")))
    assert {name.split()[0] for name in metrics} >= documented > {"pipeline_healthy"}
    assert set(metrics.values()) == {0}
