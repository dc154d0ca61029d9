"""Replies inside a collector's wrapper or bundle."""

import json
from datetime import datetime

import pytest

from schemas.api import Kernel, Submission
from schemas.errors import UnrecognisedError
from schemas.records import Dated, Drift, Rejected
from sources.registry import adapter_named
from tests.support.documents import REAL_DATA, document_of, needs_real_data, only, records_of, submission_row
from tests.support.kernelindex import json_lines

NOON = datetime(2026, 9, 1, 12)
TIME = {"fetched_at": "2026-09-01T12:00:00"}


def reply(submission_id=1, **changes):
    return {"data": {"submissions": [submission_row(submission_id, **changes)], "total": 1}}


def times_and_ids(content):
    return [record.read_at if isinstance(record, Dated) else record.id for record in records_of(content)]


@pytest.mark.parametrize(
    "wrapper",
    [
        {"anything": reply()},
        {"body": reply()["data"]},
        {"body": json.dumps(reply())},
        {"data": reply()},
        reply(),
        {"by_kernel": {"1": [{"status": 200, "json": reply()}]}},
        {"submissions": [reply()]},
        {"total_kernels": 1, "replies": [reply()]},
    ],
    ids=["key", "bare", "text", "data", "envelope", "deep", "a reply's key", "a count"],
)
def test_a_wrapped_reply_gives_its_own_records(wrapper):
    assert records_of(wrapper | TIME) == [Dated(NOON), *records_of(reply())]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"retrieved_at": "2026-09-01T14:00:00+02:00"}, NOON),
        ({"capturedAt": 1788264000}, NOON),
        ({"fetched_at_ms": 1788264000000}, NOON),
        ({"timestamp": "1788264000.0"}, NOON),
        ({"meta": TIME}, NOON),
        ({"date": "2026-01-01", **TIME}, NOON),
        ({"time": 0.25, "fetched": True, "fetched_at": None, "submitted_at": "2026-01-01"}, None),
    ],
)
def test_the_wrappers_time(fields, expected):
    assert times_and_ids({"response": reply(), **fields}) == [expected, 1]


def test_each_reply_has_the_time_of_its_nearest_wrapper():
    later = {"read_at": "2026-09-02", "response": reply(2)}
    assert times_and_ids({**TIME, "all": [reply(1), later, reply(3)]}) == [NOON, 1, datetime(2026, 9, 2), 2, NOON, 3]
    assert times_and_ids(json_lines([later, {"response": reply(4)}])) == [datetime(2026, 9, 2), 2, None, 4]


def test_what_cannot_be_read_is_quarantined():
    lines = [{"response": reply(1), "fetched_at": "yesterday"}, {"response": {"detail": "Not found"}}]
    records = records_of(json_lines([*lines, {"response": reply(2, latency_ms=-1)}]))
    assert [row.id for row in only(Submission, records)] == [1]
    time, error, row = only(Rejected, records)
    assert (time.raw, error.locator) == ('{"fetched_at":"yesterday"}', "line 2")
    assert row.locator == "line 3, 'response': submissions[0]"


def test_nothing_is_looked_for_inside_a_reply():
    records = records_of({"response": reply(1, notes=reply(2))})
    assert [row.id for row in only(Submission, records)] == [1]
    assert only(Drift, records) == [Drift("Submission", "notes")]


@pytest.mark.parametrize(
    "content",
    [
        {"best": submission_row(1)},
        {"config": {"kernels": ["a", "b"]}},
        {"summary": {"total_kernels": 3}},
        {"properties": {"workloads": {}, "inputs": {}, "id": {}}},
    ],
)
def test_a_look_alike_is_no_reply(content):
    with pytest.raises(UnrecognisedError):
        records_of(content | TIME)


def test_a_file_archived_as_plain_replies_is_neither_dated_nor_searched():
    content = json_lines([reply(1) | TIME, {"response": reply(2)}])
    assert [type(record) for record in adapter_named("api-reply").parse(document_of(content))] == [Submission, Rejected]
    assert [type(record) for record in records_of([reply(1), {"response": reply(2)}])] == [Submission, Rejected]


@needs_real_data
def test_a_real_wrapper():
    dated, kernel = records_of((REAL_DATA / "field" / "wrapped-kernel-25.json").read_bytes())
    assert dated == Dated(datetime(2026, 9, 6, 17, 26, 41, 140731))
    assert isinstance(kernel, Kernel) and kernel.id == 25
