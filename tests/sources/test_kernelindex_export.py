"""The catalog export."""

import csv
import random

import pytest

from schemas.records import Drift, Rejected, RepublishedDefinition, RepublishedRun, Skipped
from tests.support.documents import REAL_DATA, needs_real_data, only, quote_numbers, records_of
from tests.support.kernelindex import SyntheticRun, digest, export_lines, export_zst, json_lines, page_text, run_json

RUNS = [
    SyntheticRun(1),
    SyntheticRun(2, username="synthetic-02"),
    SyntheticRun(3, kernel="002_synthetic_gemm"),
    SyntheticRun(4, kernel="elsewhere_conv", source="elsewhere"),
]
OTHER_DIGEST = "sha256:" + "0" * 64


def first_row(lines, table):
    return next(line["row"] for line in lines if line["table"] == table)


def loaded_ids(records):
    return [record.submission.id for record in only(RepublishedRun, records)]


def test_definitions_in_use_come_before_their_runs():
    records = records_of(export_zst(RUNS))
    assert records[:4] == [
        Skipped("runs of other sources", 1),
        Skipped("other rows of the catalog", 7),
        *(RepublishedDefinition(run.kernel, ["synthetic"], run.operation, run.suite) for run in RUNS[1:3]),
    ]
    assert [record.implementation for record in records[4:]] == [run.implementation for run in RUNS[:3]]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_lines_and_the_layout_do_not_matter(seed):
    lines = export_lines(RUNS)
    random.Random(seed).shuffle(lines)
    clean = records_of(export_zst(RUNS))
    assert records_of(json_lines(lines)) == records_of(lines) == records_of(quote_numbers(lines)) == clean


def test_new_tables_and_columns_are_drift_and_junk_is_rejected():
    lines = export_lines(RUNS)
    first_row(lines, "benchmark_runs")["energyJoules"] = 3
    records = records_of(json_lines([{"table": "votes", "row": {"id": [1]}}, {"table": 1}, *lines]))
    assert only(Drift, records) == [
        Drift("KernelIndex benchmark_runs", "energyJoules"),
        Drift("KernelIndex export", "votes"),
    ]
    assert [record.locator for record in only(Rejected, records)] == ["line 2"]
    assert loaded_ids(records) == [1, 2, 3]


def test_the_columns_of_later_exports_are_known():
    lines = export_lines(RUNS)
    first_row(lines, "benchmark_runs")["solScore"] = 0.612345
    first_row(lines, "implementations")["role"] = "entry"
    assert records_of(lines) == records_of(export_zst(RUNS))


@pytest.mark.parametrize(
    "document", [lambda run: export_zst([run]), run_json, page_text], ids=["export", "json", "page"]
)
def test_a_run_from_a_trace_is_skipped_but_a_submission_without_its_id_is_rejected(document):
    run = SyntheticRun()
    del run.run["spec"]["sourceNative"]["externalId"]
    assert "externalId" in only(Rejected, records_of(document(run)))[0].reason
    run.run["metadata"]["name"] = "synthetic-trace"
    records = records_of(document(run))
    assert records[0] == Skipped("runs that were imported from traces", 1)
    assert only(Skipped, records) == records


@pytest.mark.parametrize(
    ("table", "column", "reason", "left"),
    [
        ("benchmark_runs", "runDigest", "run digest mismatch", [2, 3]),
        ("benchmark_runs", "protocolKey", "protocol digest mismatch", [2, 3]),
        ("benchmark_runs", "environmentKey", "environment digest mismatch", [2, 3]),
        ("benchmark_runs", "correctnessKey", "correctness key mismatch", [2, 3]),
        ("benchmark_runs", "comparisonKey", "comparison key mismatch", [2, 3]),
        ("benchmark_runs", "implementationId", "lacks the row", [2, 3]),
        ("implementations", "implementationDigest", "implementation digest mismatch", [2, 3]),
        ("workloads", "workloadDigest", "suite digest mismatch", [3]),
        ("workloads", "operationId", "lacks the row", [3]),
        ("operations", "semanticDigest", "operation digest mismatch", [3]),
        ("sources", "slug", "lacks the row sol-execbench of sources", []),
    ],
)
def test_each_stated_digest_and_reference_is_checked(table, column, reason, left):
    lines = export_lines(RUNS)
    first_row(lines, table)[column] = OTHER_DIGEST
    records = records_of(lines)
    assert loaded_ids(records) == left
    assert [reason in record.reason for record in only(Rejected, records)] == [True] * (3 - len(left))


@pytest.mark.parametrize(
    ("table", "column", "speaker"),
    [
        ("implementations", "implementationDigest", "the run manifest"),
        ("workloads", "workloadDigest", "the run manifest"),
        ("operations", "semanticDigest", "the suite"),
    ],
)
def test_a_manifest_that_matches_its_row_must_still_match_what_refers_to_it(table, column, speaker):
    lines = export_lines(RUNS[:1])
    row = first_row(lines, table)
    row["manifest"]["spec"]["extra"] = 1
    row[column] = digest(row["manifest"])
    records = records_of(lines)
    assert f"{speaker} states" in only(Rejected, records)[0].reason
    assert not only(RepublishedRun | RepublishedDefinition, records)


def test_an_implementation_of_another_operation_is_rejected():
    run = SyntheticRun()
    run.implementation["spec"]["operation"]["specDigest"] = OTHER_DIGEST
    run.run["spec"]["implementationDigest"] = digest(run.implementation)
    assert "the implementation states" in only(Rejected, records_of(export_zst([run])))[0].reason


@pytest.mark.parametrize("cases", [[], [{"externalId": "a", "axes": {"batch": 1.5}}], [{"externalId": "a"}]])
def test_a_suite_needs_well_formed_cases(cases):
    suite = SyntheticRun().suite
    suite["spec"]["cases"] = cases
    assert "spec.cases" in only(Rejected, records_of(export_zst([SyntheticRun(suite=suite)])))[0].reason


@needs_real_data
def test_the_real_export_gives_705_runs_with_the_expected_digests():
    (path,) = REAL_DATA.glob("kernelindex/catalog-*.zst")
    with (REAL_DATA / "expected-digests.csv").open(encoding="utf-8") as table:
        expected = {int(row["submission_id"]): row for row in csv.DictReader(table)}
    records = records_of(path.read_bytes())
    definitions = {each.name: each for each in only(RepublishedDefinition, records)}
    assert not only(Rejected | Drift, records)
    assert (len(set(loaded_ids(records))), len(definitions)) == (705, 235)
    for record in only(RepublishedRun, records):
        row, definition = expected[record.submission.id], definitions[record.submission.kernel_name]
        assert (record.submission.kernel_name, record.comparison_key) == (row["definition"], row["comparison_key"])
        assert digest(definition.operation) == row["operation_digest"]
        assert digest(definition.suite) == row["workload_digest"]
        for kind in ("run", "protocol", "environment", "implementation"):
            assert digest(getattr(record, kind)) == row[f"{kind}_digest"]
