"""Choosing an adapter by content, and reading saved API replies."""

import gzip
import json
from contextlib import closing

import pytest

from pipeline.demo.server import Reply
from schemas.api import Submission
from schemas.errors import BadDocumentError, PipelineError, UnrecognisedError
from schemas.records import Rejected
from sources.files.document import Document
from sources.registry import ADAPTERS, adapter_named, recognise
from sources.sol_execbench.api import Api
from sources.sol_execbench.replies import parse_reply, unwrap
from tests.support.documents import (
    REAL_DATA,
    SAVED_FORMS,
    document_of,
    needs_real_data,
    only,
    quote_numbers,
    records_of,
    submission_row,
    trace_line,
)
from tests.support.kernelindex import SyntheticRun, export_lines, json_lines, page_html, page_text, run_json

ROWS = [submission_row(1), submission_row(2)]
REPLY = {"data": {"submissions": ROWS, "total": 2}}
RUN = SyntheticRun(username="synthétique-01")
SAMPLES = [
    ("api-reply", json.dumps(REPLY, ensure_ascii=False, indent=2)),
    ("api-reply-wrapped", json.dumps({"fetched_at": 1_790_000_000, "body": REPLY}, ensure_ascii=False, indent=2)),
    ("kernelindex-export", json_lines(export_lines([RUN]))),
    ("kernelindex-run", json.dumps(run_json(RUN), ensure_ascii=False, indent=2)),
    ("kernelindex-page", page_text(RUN)),
    ("kernelindex-page", page_html(RUN)),
]
each_sample = pytest.mark.parametrize(
    ("name", "text"), SAMPLES, ids=["reply", "wrapped", "export", "run", "text", "html"]
)


def test_adapters_are_found_by_the_names_in_the_archive():
    assert {adapter.name: (adapter.source.name, adapter.authority) for adapter in ADAPTERS} == {
        "api-reply": ("sol-execbench", 4),
        "api-reply-wrapped": ("sol-execbench", 4),
        "kernelindex-export": ("kernelindex", 2),
        "kernelindex-run": ("kernelindex", 2),
        "kernelindex-page": ("kernelindex", 1),
    }
    with pytest.raises(PipelineError, match="no adapter is named 'future'"):
        adapter_named("future")


@each_sample
def test_each_format_gives_the_same_records_however_it_was_saved(name, text):
    clean = records_of(text)
    assert clean
    assert not only(Rejected, clean)
    for form, save in SAVED_FORMS.items():
        assert recognise(document_of(save(text))) is adapter_named(name), form
        assert records_of(save(text)) == clean, form


@each_sample
@pytest.mark.parametrize("form", ["utf-8", "gzip", "zstd"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_truncated_file_of_ours_fails_loudly(name, text, form, share):
    raw = SAVED_FORMS[form](text)
    with pytest.raises(BadDocumentError, match="truncated") as caught:
        records_of(raw[: int(len(raw) * share)])
    assert not isinstance(caught.value, UnrecognisedError)


@pytest.mark.parametrize("text", ["{", '{"da', '{"data": {', '[{"id": 1, "user_id": 7, "usern', '{"data": oops}'])
def test_a_reply_broken_at_its_very_start_fails_loudly(text):
    with pytest.raises(BadDocumentError, match="line 1") as caught:
        records_of(text)
    assert not isinstance(caught.value, UnrecognisedError)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("[]", "empty list"),
        ("Notes on KernelIndex: each page has a Primary measurement.\n", "not a saved API reply"),
        ("id,latency_ms\n1,2.5\n", "not a saved API reply"),
        ("[INFO] started\n", "not a saved API reply"),
        ("<html><body><p>502 Bad Gateway</p></body></html>", "not a saved API reply"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not a saved API reply"),
        (gzip.compress(b"prose"), "not a saved API reply"),
        ({"$schema": "x", "properties": {"kernels": {}, "manifest": {"run": {}}}}, "not a saved API reply"),
        ({"data": [1, 2]}, "not a saved API reply"),
        ('{"compilerOptions": {"strict": true,}}', "line 1: invalid JSON"),
        ("```json\n{}\n```", "code fence"),
        ({"detail": "Not authenticated"}, "error reply.*Not authenticated"),
        (json_lines([trace_line()]), "use `pipeline score`"),
        (RUN.manifests, "save the whole run page"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unrelated_file_is_unrecognised_with_a_cause(content, cause):
    with pytest.raises(UnrecognisedError, match=cause):
        recognise(document_of(content))


@pytest.mark.parametrize(
    "content",
    [
        REPLY["data"],
        [REPLY],
        ROWS,
        {"data": ROWS},
        json_lines(ROWS),
        json_lines({"data": row} for row in ROWS),
        json_lines({"data": {"submissions": [row]}} for row in ROWS),
        quote_numbers(REPLY),
        [ROWS[0] | {"submitted_at": "2026-08-01T10:00:00Z"}, ROWS[1] | {"submitted_at": "2026-08-01T12:00:00+02:00"}],
    ],
    ids=["bare", "listed", "rows", "rows in data", "row lines", "enveloped lines", "reply lines", "quoted", "zones"],
)
def test_every_layout_of_rows_gives_the_same_submissions(content):
    assert records_of(content) == [Submission.model_validate(row) for row in ROWS]


def test_junk_in_a_list_is_rejected_and_the_rest_loads():
    nameless = {key: value for key, value in submission_row(9).items() if key != "username"}
    board = {"kernel_id": 1, "gpu_type": "B200", "rankings": 5}
    records = records_of(json_lines([7, ROWS[0], {"baseline": "secret", "x": 1}, nameless, board, ROWS[1]]))
    assert [row.id for row in only(Submission, records)] == [1, 2]
    number, unknown, incomplete, broken = only(Rejected, records)
    assert (number.locator, number.raw) == ("line 1", "7")
    assert unknown.raw == '{"x":1}'
    assert (incomplete.submission_id, incomplete.reason) == (9, "username: Field required")
    assert "rankings are not a list" in broken.reason


ODD_ROWS = [ROWS[0] | {"new": 1}, submission_row(2**70), submission_row(3, latency_ms=-1)]
BODY = json.dumps({"data": {"submissions": ODD_ROWS}}, ensure_ascii=False).encode()
REPEATED_KEY = BODY.replace(b'"sol_score"', b'"sol_score": 0.1, "sol_score"')
LIVE_BODIES = {
    "plain": BODY,
    "repeated key": REPEATED_KEY,
    "nan": BODY.replace(b"-1}", b"NaN}").replace(b"-1,", b"NaN,"),
    "mark": b"\xef\xbb\xbf" + REPEATED_KEY,
    "utf-16": BODY.decode().encode("utf-16"),
    "utf-32 without a mark": BODY.decode().encode("utf-32-le"),
    "half a surrogate pair": BODY.replace(b"B200", b"\xed\xa0\x80", 1),
    "no envelope": json.dumps({"submissions": ODD_ROWS}).encode(),
}


@pytest.mark.parametrize("form", LIVE_BODIES)
def test_a_live_reply_replays_as_it_arrived(cli, stand_in, form):
    stand_in.intercept = lambda request: Reply(body=LIVE_BODIES[form])
    api = Api(cli.env["PIPELINE_BASE_URL"], 0, 0, lambda location: None)
    with closing(api.http):
        reply, _ = api.get("/submissions", "submissions")
    assert list(adapter_named("api-reply").parse(document_of(reply.body))) == reply.records
    assert [row.locator for row in only(Rejected, reply.records)][-2:] == ["submissions[1]", "submissions[2]"]


def test_a_saved_reply_with_a_repeated_key_is_refused():
    with pytest.raises(BadDocumentError, match="line 1: ambiguous JSON") as caught:
        records_of(REPEATED_KEY)
    assert not isinstance(caught.value, UnrecognisedError)


@pytest.mark.parametrize(
    "data",
    [{"kernel_leaderboards": [{"kernel_id": 1, "gpu_type": "B200"}]}, {"rankings": [{"rank": 1, "kernels_solved": 2}]}],
)
def test_a_reply_that_holds_nothing_for_us_is_accepted(data):
    assert records_of({"data": data}) == []


def test_a_board_that_lost_its_gpu_is_not_taken_for_one():
    with pytest.raises(UnrecognisedError):
        records_of({"data": {"kernel_id": 1, "rankings": [{"rank": 1, "sol_score": 0.5}]}})


@needs_real_data
@pytest.mark.parametrize("name", ["leaderboards.json", "rankings.json"])
def test_the_real_index_and_rankings_hold_nothing(name):
    assert records_of((REAL_DATA / "field" / name).read_bytes()) == []


@needs_real_data
def test_real_replies_are_read_and_other_real_files_are_not():
    replies = sorted(REAL_DATA.glob("responses/*.json"))
    assert len(replies) == 10
    for path in replies:
        assert records_of(path.read_bytes()) == parse_reply(unwrap(json.loads(path.read_bytes())))
    for path in [*REAL_DATA.glob("kernelindex/schemas/*"), *REAL_DATA.glob("*.*"), *REAL_DATA.parent.glob("*/*.md")]:
        with pytest.raises(UnrecognisedError):
            recognise(Document.of_path(path))
