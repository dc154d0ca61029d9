"""Reading harness traces."""

from dataclasses import replace

import pytest

from schemas.errors import BadDocumentError
from schemas.traces import TraceCase
from sources.files.document import Document
from sources.traces import read_trace
from tests.support.documents import REAL_DATA, SAVED_FORMS, document_of, needs_real_data, quote_numbers, trace_line
from tests.support.kernelindex import json_lines

CASE = TraceCase("001_synthetic_norm", "synthétique", {"batch": 1}, "PASSED", 0.25, "B200", "NVIDIA B200", line=1)


def cases_of(content):
    return read_trace(document_of(content))


def test_lines_an_array_and_one_object_are_read():
    lines = [trace_line(1), trace_line(2)]
    second = replace(CASE, axes={"batch": 2})
    assert cases_of(json_lines(lines)) == [CASE, replace(second, line=2)]
    assert cases_of(lines) == cases_of(quote_numbers(lines)) == [CASE, second]
    assert cases_of(lines[0]) == [CASE]


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_every_saved_form_gives_the_same_case(form):
    (case,) = cases_of(SAVED_FORMS[form](json_lines([trace_line()])))
    assert replace(case, line=1) == CASE


@pytest.mark.parametrize(
    ("hardware", "gpu"),
    [
        ("NVIDIA_B200", "B200"),
        ("b200", "B200"),
        ("NVIDIA GB200", "GB200"),
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA A100-SXM4-80GB", "A100"),
        ("NVIDIA RTX A6000", "RTX A6000"),
        (None, None),
    ],
)
def test_hardware_is_spelled_as_on_the_leaderboard(hardware, gpu):
    assert cases_of(trace_line(environment={"hardware": hardware})) == [replace(CASE, gpu=gpu, hardware=hardware)]


@pytest.mark.parametrize("figure", [float("nan"), float("inf"), "NaN", "Infinity"])
def test_a_failed_case_has_no_latency_whatever_its_figures(figure):
    failed = trace_line(
        status="TIMEOUT", correctness={"max_relative_error": figure}, performance={"latency_ms": figure}
    )
    assert cases_of(failed) == [replace(CASE, status="TIMEOUT", latency_ms=None)]


def test_a_case_may_lack_its_evaluation_and_its_solution():
    (case,) = cases_of(trace_line() | {"evaluation": None, "solution": None})
    assert case == TraceCase(CASE.definition, None, CASE.axes, None, None, None, None, line=1)


def test_a_solution_may_be_an_object_with_a_name():
    assert cases_of(trace_line() | {"solution": {"name": "synthétique", "sources": []}}) == [CASE]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (trace_line(performance=None), "passed but has no performance.latency_ms"),
        (trace_line(performance={"latency_ms": 0}), "latency_ms: Input should be greater than 0"),
        (trace_line(performance={"latency_ms": float("nan")}), "latency_ms: Input should be a finite number"),
        (trace_line(batch="many"), "workload.axes.batch"),
        (trace_line() | {"definition": None}, "definition"),
        ({"data": {}}, "not a harness trace"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(bad, cause):
    with pytest.raises(BadDocumentError, match=f"^line 2: .*{cause}"):
        cases_of(json_lines([trace_line(), bad]))


@pytest.mark.parametrize("content", ["", "[]"])
def test_an_empty_trace_is_refused(content):
    with pytest.raises(BadDocumentError, match="empty"):
        cases_of(content)


@needs_real_data
def test_the_real_trace_has_sixteen_timed_cases():
    cases = read_trace(Document.of_path(REAL_DATA / "traces" / "kernel-10.jsonl"))
    assert [(case.line, case.status, case.gpu) for case in cases] == [(n, "PASSED", "B200") for n in range(1, 17)]
    assert (cases[0].axes, cases[0].latency_ms) == ({"batch_size": 2, "seq_len": 128}, pytest.approx(0.01016))
