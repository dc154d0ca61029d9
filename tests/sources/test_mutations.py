"""Seeded damage to every format ends in true records, a rejection or a refusal, and never in another exception."""

import copy
import json
import random
from collections import Counter

import pytest

from schemas.api import Submission
from schemas.canonical import canonical_json
from schemas.errors import BadDocumentError
from schemas.records import Rejected, RepublishedDefinition, RepublishedRun
from sources.traces import read_trace
from tests.support.documents import SAVED_FORMS, document_of, only, records_of, submission_row, trace_line
from tests.support.kernelindex import SyntheticRun, digest, export_lines, page_html, page_mhtml, page_text, run_json

ROUNDS = 300
RUN = SyntheticRun(username="synthétique · 01")
JUNK = [
    None,
    True,
    -1,
    0,
    1.5,
    2**70,
    1e308,
    float("nan"),
    "",
    "7",
    "1e999",
    "x" * 300,
    "\ud800",
    [],
    [[]],
    {},
    {"a": 1},
]
KERNEL = {
    "id": 1,
    "name": "001_synthetic_norm",
    "gpu_types": ["B200"],
    "axes": {"batch": {"type": "var"}},
    "inputs": {"x": {"shape": ["batch"], "dtype": "float32"}},
    "outputs": {"y": {"shape": None, "dtype": "float32"}},
    "workloads": [{"axes": {"batch": 1}, "baseline_latency_ms": 2.0, "sol_ms": 1.0}],
}
ENTRANT = {"rank": 1, "user_id": 7, "username": "synthetic-07", "sol_score": 0.5, "latency_ms": 1.25}
REPLIES = [
    {"data": {"submissions": [submission_row(1), submission_row(2)], "total": 2}},
    {"data": KERNEL},
    {"data": {"kernel_id": 1, "gpu_type": "B200", "rankings": [ENTRANT, {"rank": None, "is_reference": True}]}},
    {"data": {"collections": [{"id": 1, "name": "l1", "kernel_count": 1}]}},
]


def as_lines(values):
    return "\n".join(map(json.dumps, values)) if isinstance(values, list) else json.dumps(values)


def with_manifests(page):
    """The builders keep text as it is, which half a surrogate pair does not survive."""
    return lambda manifests: page(RUN, manifests).encode(errors="backslashreplace").decode()


FORMATS = {
    "replies": (REPLIES, as_lines),
    "export": (export_lines([RUN]), as_lines),
    "run json": (run_json(RUN), json.dumps),
    "page text": (RUN.manifests, with_manifests(page_text)),
    "page html": (RUN.manifests, with_manifests(page_html)),
    "page mhtml": (RUN.manifests, with_manifests(page_mhtml)),
    "bundle": ({"fetched_at": "2026-08-01T10:00:00Z", "replies": REPLIES}, json.dumps),
    "trace": ([trace_line(1), trace_line(2, status="TIMEOUT", performance=None)], as_lines),
}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damage_value(rng, value, write):
    value = copy.deepcopy(value)
    container, key = rng.choice(list(places(value)))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = rng.choice(JUNK)
    return write(value)


def damage_bytes(rng, value, write):
    raw = SAVED_FORMS[rng.choice(["utf-8", "utf-8", "utf-8", "utf-16-le with a mark", "gzip", "zstd"])](write(value))
    at, span = rng.randrange(len(raw)), rng.randint(1, 40)
    return rng.choice(
        [
            raw[:at],
            raw[:at] + raw[at + span :],
            raw[: at + span] + raw[at:],
            raw[:at] + rng.randbytes(1) + raw[at + 1 :],
            raw[:at] + rng.choice(b"0123456789").to_bytes() + raw[at + 1 :],
        ]
    )


def check_records(records):
    """Whatever is hashed is as it was before the damage, and everything can be stored."""
    for row in only(Rejected, records):
        assert all(text.encode() for text in (row.locator, row.reason, row.raw))
    for row in only(Submission, records):
        assert Submission.model_validate_json(row.model_dump_json()) == row
    for definition in only(RepublishedDefinition, records):
        assert (digest(definition.operation), digest(definition.suite)) == (digest(RUN.operation), digest(RUN.suite))
        assert canonical_json([definition.name, definition.tags, definition.operation, definition.suite])
    for record in only(RepublishedRun, records):
        row = record.submission
        assert (row.id, row.kernel_name, row.latency_ms, row.sol_score) == (101, RUN.kernel, 1.250001, 0.612345)
        for kind, manifest in RUN.manifests.items():
            assert digest(getattr(record, kind)) == digest(manifest)
        assert canonical_json([row.username, record.run, record.protocol, record.environment, record.implementation])


def outcome_of(name, content):
    try:
        if name == "trace":
            for case in read_trace(document_of(content)):
                assert case.latency_ms > 0 if case.status == "PASSED" else case.latency_ms is None
            return "loaded"
        records = records_of(content)
    except BadDocumentError as error:
        assert len(str(error).encode().splitlines()) == 1
        return "refused"
    check_records(records)
    return "rejected" if only(Rejected, records) else "loaded"


@pytest.mark.parametrize("damage", [damage_value, damage_bytes])
@pytest.mark.parametrize("name", FORMATS)
def test_damage_never_crashes_or_passes_for_the_truth(name, damage):
    outcomes = Counter(outcome_of(name, damage(random.Random(seed), *FORMATS[name])) for seed in range(ROUNDS))
    assert 0 < outcomes["loaded"] < ROUNDS
