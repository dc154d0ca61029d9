import copy
import math
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from schemas.api import Submission
from schemas.validation import explain, validate

ROW = {
    "id": 7,
    "username": "synthetic-01",
    "kernel_id": 1,
    "status": "COMPLETED",
    "is_correct": True,
    "latency_ms": 0.25,
    "submitted_at": "2026-08-01T12:00:00",
}


@pytest.mark.parametrize(
    ("field", "spelling"),
    [
        *(("id", spelling) for spelling in ("7", " +7 ", 7.0, "7.00")),
        *(("latency_ms", spelling) for spelling in ("0.25", ".25", "2.5e-1")),
        ("is_correct", "True"),
        ("submitted_at", "2026-08-01T12:00:00Z"),
        ("submitted_at", "2026-08-01T14:00:00+02:00"),
        ("submitted_at", "2026-07-31T23:30:00-12:30"),
        ("submitted_at", "2026-08-01 12:00:00 UTC"),
    ],
)
def test_another_spelling_gives_the_same_row(field, spelling):
    assert validate(Submission, ROW | {field: spelling}) == validate(Submission, ROW)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("id", value) for value in (7.5, "7.5", True, -1, "-1", 2**53, None, "\u0667")),
        *(("latency_ms", value) for value in (math.nan, math.inf, "NaN", "1e999", -0.1, "0,25", "1_0", True, [], 1e12)),
        *(("is_correct", value) for value in (1, "yes")),
        *(("username", value) for value in (7, "\ud800")),
        *(("submitted_at", value) for value in ("2026-02-30T00:00:00", "1970-01-01T00:00:00", "01/08/2026", "")),
        ("submitted_at", "0001-01-01T00:00:00+10:00"),
    ],
)
def test_a_bad_value_is_refused_by_name(field, value):
    with pytest.raises(ValidationError) as caught:
        validate(Submission, ROW | {field: value})
    assert explain(caught.value).startswith(f"{field}: ")


def test_nested_values_are_mended_in_a_copy():
    raw = ROW | {"username": "007", "benchmark_results": [{"workload_axes": {"n": "8"}, "latency_ms": "0.5"}]}
    before = copy.deepcopy(raw)
    row = validate(Submission, raw)
    assert (row.benchmark_results[0].workload_axes, row.benchmark_results[0].latency_ms) == ({"n": 8}, 0.5)
    assert (row.username, row.submitted_at) == ("007", datetime(2026, 8, 1, 12))
    assert raw == before


def test_a_reason_is_one_short_line():
    with pytest.raises(ValidationError) as caught:
        validate(Submission, ROW | {"id": "7", "latency_ms": "fast\n" * 500})
    reason = explain(caught.value)
    assert reason.startswith("latency_ms: Input should be a valid number (got 'fast\\n")
    assert "\n" not in reason
    assert len(reason) < 150


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(sorted(Submission.model_fields)), scalars | st.lists(st.dictionaries(st.text(), scalars)))
def test_any_value_gives_a_stable_row_or_a_reason(field, value):
    try:
        row = validate(Submission, ROW | {field: value})
    except ValidationError as error:
        assert explain(error).encode()
    else:
        assert validate(Submission, row.model_dump(mode="json")) == row
