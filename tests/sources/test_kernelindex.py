"""Run pages and run JSON."""

import csv
import html
import json
from datetime import datetime

import pytest

from schemas.api import Submission
from schemas.errors import BadDocumentError
from schemas.records import Rejected, RepublishedRun, Skipped
from tests.support.documents import REAL_DATA, needs_real_data, only, quote_numbers, records_of
from tests.support.kernelindex import (
    SyntheticRun,
    digest,
    export_lines,
    json_lines,
    page_html,
    page_mhtml,
    page_text,
    run_json,
)


def as_run_json(run, manifests=None):
    return run_json(run) | {"manifest": manifests or run.manifests}


def as_export(run, manifests=None):
    lines = export_lines([run])
    lines[-1]["row"]["manifest"] = manifests or run.manifests
    return json_lines(lines)


each_format = pytest.mark.parametrize("build", [page_text, page_html, page_mhtml, as_run_json, as_export])


def the(kind, content):
    (record,) = only(RepublishedRun | Rejected, records_of(content))
    assert isinstance(record, kind), record
    return record


def edited(run, old, new):
    text = json.dumps(run.manifests)
    assert old in text
    return json.loads(text.replace(old, new))


@each_format
def test_a_run_becomes_a_submission_with_its_manifests(build):
    run = SyntheticRun()
    record = the(RepublishedRun, build(run))
    assert record.submission == Submission(
        id=101,
        username="synthetic-01",
        kernel_name="001_synthetic_norm",
        submission_mode="release",
        status="COMPLETED",
        is_correct=True,
        is_disqualified=False,
        sol_score=0.612345,
        latency_ms=1.250001,
        avg_speedup=1.5,
        fast_1_count=1,
        fast_1_total=2,
        gpu_type="B200",
        worker_id="synthetic-worker",
        evaluation_stack_version="v1.1",
        finished_at=datetime(2026, 8, 1, 10, 20, 30, 400000),
    )
    assert (record.run, record.protocol, record.environment) == (run.run, run.protocol, run.environment)
    assert record.comparison_key in (run.comparison_key, run.comparison_key[:23])
    assert record.run_id == (run.id[:8] if build is page_text else run.id)
    assert record.published_at.date().isoformat() == "2026-08-15"
    assert record.rank == (None if build is as_export else 3)


@each_format
def test_absent_facts_stay_absent(build):
    row = the(
        RepublishedRun, build(SyntheticRun(stack="unknown", worker=None, avg_speedup=None, gpu="H100"))
    ).submission
    assert (row.evaluation_stack_version, row.worker_id, row.avg_speedup, row.gpu_type) == (None, None, None, "H100")


@each_format
@pytest.mark.parametrize(
    "name", ["a · b | c", '<b>&amp;</b> "x"', "two  spaces\xa0", "合成", "é" * 190, "synthetic · " * 20 + "long"]
)
def test_names_arrive_whole(build, name):
    assert the(RepublishedRun, build(SyntheticRun(username=name))).submission.username == name


@pytest.mark.parametrize("name", ["Synthetic 01", "a · " + "b" * 185], ids=["whole title", "cut title"])
def test_the_title_names_the_user_and_not_the_shared_project(name):
    run = SyntheticRun(username=name)
    page = page_text(run).replace(f"project{name}", "projectshared")
    lines = export_lines([run])
    for line in lines:
        if line["table"] == "projects":
            line["row"]["name"] = "shared"
        elif line["table"] == "implementations":
            del line["row"]["manifest"]["metadata"]["authors"]
    for content in (run_json(run) | {"project": {"name": "shared"}}, page, json_lines(lines)):
        assert the(RepublishedRun, content).submission.username == name


@pytest.mark.parametrize("length", [195, 200], ids=["200 UTF-16 units", "200 code points"])
def test_a_cut_title_with_emoji_names_the_user(length):
    run = SyntheticRun(username="🚀" * 5 + "b" * 180)
    run.run["metadata"]["title"] = run.run["metadata"]["title"][:length]
    assert the(RepublishedRun, run_json(run) | {"project": {"name": "shared"}}).submission.username == run.username


def test_a_cut_title_gives_the_name_only_if_it_reaches_the_kernel():
    named, nameless = (run_json(SyntheticRun(username="a · " + "b" * size)) | {"project": None} for size in (185, 300))
    assert the(RepublishedRun, named).submission.username == "a · " + "b" * 185
    assert "named neither" in the(Rejected, nameless).reason


@each_format
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("0.612345", "0.612346", "run digest mismatch"),
        ("1250001", "1250002", "run digest mismatch"),
        ("30.400Z", "30.400+01:00", "run digest mismatch"),
        ('"source": "sol-execbench"', '"source": "sol-execbenck"', "run digest mismatch"),
        ("harness_reported", "wall_clock", "protocol digest mismatch"),
        ("sm_100", "sm_90", "environment digest mismatch"),
        ("0.612345", "NaN", "no canonical JSON form"),
        ('"metadata"', '"other"', "lacks one of"),
    ],
)
def test_an_altered_manifest_is_rejected(build, old, new, reason):
    run = SyntheticRun()
    record = the(Rejected, build(run, edited(run, old, new)))
    assert reason in record.reason
    assert record.submission_id == 101


@each_format
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": "timeout"}, "spec.status"),
        ({"timing": {"latencyNs": {"mean": "1.25 ms"}}}, "spec.timing.latencyNs.mean"),
        ({"timing": {"latencyNs": {"mean": 5}}}, "two latencies"),
        ({"workloadDigest": "sha256:12"}, "spec.workloadDigest"),
        ({"observedAt": "2026-02-30T00:00:00.000Z"}, "finished_at"),
    ],
)
def test_a_true_digest_does_not_excuse_a_bad_manifest(build, changes, reason):
    run = SyntheticRun()
    run.run["spec"] |= changes
    assert reason in the(Rejected, build(run)).reason


@each_format
def test_other_spellings_and_further_fields_give_the_hashed_manifest(build):
    run = SyntheticRun()
    run.run["spec"]["timing"]["samples"] = 50
    run.run["spec"]["correctness"] = {"comparator": "allclose", "maximumAbsoluteError": 5e-05}
    clean = the(RepublishedRun, build(run))
    assert clean.run == run.run
    for manifests in (
        quote_numbers(run.manifests),
        edited(run, '"101"', "101"),
        edited(run, "1250001", "1250001.0"),
        edited(run, "T10:20:30.400Z", "T12:20:30.400000+02:00"),
        edited(run, "T10:20:30.400Z", " 10:20:30.4"),
    ):
        assert repr(the(RepublishedRun, build(run, manifests))) == repr(clean)


@pytest.mark.parametrize("build", [as_run_json, as_export])
def test_a_retraction_is_a_disqualification(build):
    run = SyntheticRun(retracted_at="2026-09-01T02:00:00+02:00", retraction_reason="wrong output")
    row = the(RepublishedRun, build(run)).submission
    assert (row.is_disqualified, row.disqualification_source) == (True, "kernelindex")
    assert (row.disqualification_reason, row.disqualified_at) == ("wrong output", datetime(2026, 9, 1))


@each_format
def test_a_run_of_another_source_is_skipped(build):
    records = records_of(build(SyntheticRun(source="elsewhere")))
    assert Skipped("runs of other sources", 1) in records
    assert records == only(Skipped, records)


def test_run_json_needs_only_its_documented_fields():
    reply = run_json(SyntheticRun())
    del reply["run"]
    record = the(RepublishedRun, {"data": quote_numbers(reply)})
    assert (record.run, record.rank, record.run_id) == (reply["manifest"]["run"], 3, None)


def test_a_list_of_run_json_sets_junk_aside():
    records = records_of([run_json(SyntheticRun(1)), "junk", run_json(SyntheticRun(2))])
    assert [type(record) for record in records] == [RepublishedRun, Rejected, RepublishedRun]


@pytest.mark.parametrize("build", [page_text, page_html])
class TestPage:
    @pytest.mark.parametrize("label", ["submission/", "submission-"])
    def test_a_header_of_another_submission_is_rejected(self, build, label):
        page = build(SyntheticRun()).replace(f"{label}101", f"{label}102", 1)
        assert "header names submission 102" in the(Rejected, page).reason

    @pytest.mark.parametrize(("left", "reason"), [(0, "lost its run digest"), (9, "runDigest")])
    def test_a_page_without_enough_of_its_digest_is_rejected(self, build, left, reason):
        run = SyntheticRun()
        stated = digest(run.run)[:30]
        assert reason in the(Rejected, build(run).replace(stated, stated[:left])).reason

    def test_no_break_spaces_from_a_browser_change_nothing(self, build):
        page = build(SyntheticRun())
        start = page.index("Primary")
        assert records_of(page[:start] + page[start:].replace(" ", "\xa0")) == records_of(page)

    def test_pages_joined_in_one_file_are_all_read(self, build):
        pages = [build(SyntheticRun(number, rank=number)) for number in (1, 2)]
        assert records_of("\n".join(pages)) == records_of(pages[0]) + records_of(pages[1])

    @pytest.mark.parametrize(
        ("reason", "kept"), [("wrong: output", "wrong: output"), ({"b": "é", "a": 1}, '{"a": 1, "b": "\\u00e9"}')]
    )
    def test_a_retraction_is_read_with_its_day(self, build, reason, kept):
        run = SyntheticRun(retracted_at="2026-09-01T00:00:00Z", retraction_reason=reason)
        row = the(RepublishedRun, build(run)).submission
        assert (row.is_disqualified, row.disqualified_at) == (True, datetime(2026, 9, 1))
        assert row.disqualification_reason == kept
        assert row == the(RepublishedRun, run_json(run)).submission

    def test_a_retraction_is_read_from_the_missing_rank_alone(self, build):
        page = build(SyntheticRun()).replace("Rank 3 in its comparison group", "Not eligible to rank: RETRACTED")
        record = the(RepublishedRun, page)
        assert (record.submission.is_disqualified, record.submission.disqualified_at, record.rank) == (True, None, None)

    def test_a_page_without_its_manifest_is_refused(self, build):
        page = build(SyntheticRun())
        with pytest.raises(BadDocumentError, match="Show manifest"):
            records_of(page[: page.index("Show manifest")])


def test_a_users_name_is_not_taken_for_a_retraction():
    run = SyntheticRun(username="Retracted 2026-09-01: joke")
    assert the(RepublishedRun, f"{run.username}\n{page_text(run)}").submission.is_disqualified is False


def test_a_title_may_come_last():
    pages = [page_text(SyntheticRun(number, rank=number)) for number in (1, 2)]
    moved = ["\n".join(reversed(page.split("\n", 1))) for page in pages]
    assert records_of(moved[0]) == records_of(pages[0])
    assert records_of("\n".join(moved)) == records_of("\n".join(pages))
    with pytest.raises(BadDocumentError, match="truncated"):
        records_of(moved[0] + moved[1][:400])


def test_a_browsers_plain_text_has_no_title_and_other_labels():
    run = SyntheticRun()
    text = page_text(run).split("\n", 1)[1].replace("Primary measurement", "PRIMARY MEASUREMENT")
    record = the(RepublishedRun, f"Norm · run {run.id[:13]}…\n{text.replace('Show manifest', 'Hide manifest')}")
    assert (record.run, record.run_id, record.rank) == (run.run, run.id[:13], 3)


@needs_real_data
@pytest.mark.parametrize(
    "name", ["page.html", "page.mhtml", "page-inner-text.txt", "page-retracted.html", "run-shared-project.json"]
)
def test_one_real_run_in_every_saved_form(name):
    record = the(RepublishedRun, (REAL_DATA / "field" / name).read_bytes())
    row, is_retracted = record.submission, "retracted" in name
    assert (row.id, row.username, row.is_disqualified) == (7548, "Amir M. Mir | SF Tensor", is_retracted)
    assert (record.rank, row.disqualified_at) == ((None, datetime(2026, 9, 1)) if is_retracted else (3, None))
    assert record.run_id == "01a0352c-1d7c-7abc-8def-000000007548"[: 13 if name.endswith(".txt") else 36]


def test_html_is_recognised_below_long_inline_styles():
    page = page_html(SyntheticRun())
    assert records_of(page.replace("<head>", f"<head><style>{'p{}' * 200_000}</style>")) == records_of(page)


@needs_real_data
@pytest.mark.parametrize("submission_id", ["1638", "7548", "9048", "25999", "39183"])
def test_real_pages_have_the_expected_digests(submission_id):
    with (REAL_DATA / "expected-digests.csv").open(encoding="utf-8") as table:
        (expected,) = (row for row in csv.DictReader(table) if row["submission_id"] == submission_id)
    text = (REAL_DATA / "run-pages" / f"{submission_id}.txt").read_text(encoding="utf-8")
    record = the(RepublishedRun, text)
    for kind in ("run", "protocol", "environment"):
        assert digest(getattr(record, kind)) == expected[f"{kind}_digest"]
    assert record.comparison_key == expected["comparison_key"][:23]
    assert f"Rank {record.rank} in" in text
    assert f"project{record.submission.username}\n" in text
    assert f"Published {record.published_at:%Y-%m-%d}" in text
    blocks = (f"<pre>{part}</pre>" if part[0] == "{" else f"<p>{part}</p>" for part in html.escape(text).split("\n\n"))
    assert the(RepublishedRun, f"<html><body>{''.join(blocks)}</body></html>") == record
    assert "run digest mismatch" in the(Rejected, text.replace('"sol_score": 0.', '"sol_score": 0.1')).reason
