import gzip
import json
import subprocess
from datetime import datetime

import pytest

from pipeline.demo.server import Reply
from tests.support.cli import READ_COLUMNS
from tests.support.documents import SAVED_FORMS, quote_numbers, submission_row
from tests.support.fetching import assert_replays, facts, fetch, fetched_ids
from tests.support.kernelindex import SyntheticRun, export_zst, page_html
from tests.support.operations import packs_of
from tests.support.saved import page, reply, save, save_snapshot

BAD_VALUES = [
    ("latency_ms", "fast"),
    ("latency_ms", -0.5),
    ("latency_ms", True),
    ("sol_score", float("nan")),
    ("sol_score", float("inf")),
    ("submitted_at", "2026-02-30T10:00:00"),
    ("submitted_at", 1790000000),
    ("submitted_at", None),
    ("user_id", [7]),
    ("user_id", 2**70),
    ("username", "half \ud83d"),
]


def test_bad_rows_are_quarantined_once_and_the_rest_load(cli, tmp_path):
    bad = [submission_row(100 + index, **{name: value}) for index, (name, value) in enumerate(BAD_VALUES)]
    cli("load", save(tmp_path / "first.json", page([submission_row(1), *bad, "junk"])), expect=3)

    assert cli.query("select submission_id from submissions") == [(1,)]
    reasons = dict(cli.query("select submission_id, reason from quarantine"))
    assert len(reasons) == len(bad) + 1
    assert all(name in reasons[100 + index] for index, (name, _) in enumerate(BAD_VALUES))
    assert "first.json, submissions[1]" in cli.value("select locator from quarantine where submission_id = 100")
    assert json.loads(cli.value("select raw from quarantine where submission_id = 100")) == bad[0]

    cli("load", save(tmp_path / "second.json", page([*bad, submission_row(2)])))
    assert cli.value("select count(*) from quarantine") == len(bad) + 1


def test_unknown_values_are_data_and_unknown_fields_are_reported_once(cli, tmp_path):
    rows = [submission_row(i, status="PAUSED", gpu_type="Z9", evaluation_stack_version="v9", shiny=i) for i in (1, 2)]
    result = cli("load", save(tmp_path / "rows.json", page(rows)))
    assert [line["field"] for line in result.notices] == ["shiny"]
    assert cli.query("select subject, field from drift") == [("Submission", "shiny")]
    assert cli.query("select distinct status, gpu, stack_version from submissions") == [("PAUSED", "Z9", "v9")]
    assert fetch(cli, "load", save(tmp_path / "more.json", page(rows[:1]))).notices == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"data": page([submission_row()])}).encode()[:-30], "truncated"),
        (gzip.compress(json.dumps(page([submission_row()])).encode())[:-12], "truncated"),
        (b"Dear diary", "not a saved API reply"),
        (b"", "empty"),
        (None, "No such file"),
    ],
    ids=["cut", "cut gzip", "prose", "empty", "missing"],
)
def test_an_unreadable_file_gets_one_line_and_publishes_nothing(cli, tmp_path, content, cause):
    path = tmp_path / "my fïle.json"
    if content is not None:
        path.write_bytes(content)
    [line] = cli("load", path, expect=1).notices
    assert str(path) in line["event"]
    assert cause in line["event"]
    assert not (cli.data_dir / "warehouse.duckdb").exists()
    assert not packs_of(cli)


def test_a_folder_skips_unrelated_files_and_loads_no_part_of_a_broken_one(cli, tmp_path):
    folder = tmp_path / "saved [2026] é"
    save(folder / "deep" / "good.txt", page([submission_row(1)]))
    (folder / "notes.md").write_text("# Notes")
    (folder / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    (folder / "cut.jsonl").write_text("\n".join(json.dumps(submission_row(i)) for i in (2, 3, 4))[:-20])
    cli = cli.sibling("it's [my] data")

    result = fetch(cli, "load", folder, expect=3)

    assert "1 loaded, 0 loaded before, 2 skipped as unrelated, 1 failed" in result.out
    assert "cut.jsonl" in result.err
    assert fetched_ids(cli) == [1]


@pytest.mark.slow
def test_a_file_gives_the_same_views_however_it_was_saved(cli, tmp_path, upstream):
    upstream.rename(1, "synthétique-01")
    replies = [upstream.kernels[1], page(upstream.rows[1]), reply(upstream, "/leaderboard/kernel/1/B200")]
    cli("load", *(save(tmp_path / f"clean-{index}.json", data) for index, data in enumerate(replies)))
    untidy = cli.sibling("untidy")
    for index, form in enumerate(("gzip of utf-16", "windows-1252", "utf-8 with a mark")):
        text = json.dumps(quote_numbers(replies[index]), indent=1, ensure_ascii=False)
        (tmp_path / f"untidy-{index}").write_bytes(SAVED_FORMS[form](text))
    untidy("load", *tmp_path.glob("untidy-*"))
    assert untidy.views(without=READ_COLUMNS) == cli.views(without=READ_COLUMNS)


def test_a_time_with_an_offset_is_the_same_instant(cli, tmp_path):
    spellings = ["2026-08-01T10:00:00", "2026-08-01T10:00:00Z", "2026-08-01T15:30:00+05:30"]
    fetch(
        cli,
        "load",
        save(tmp_path / "rows.json", page([submission_row(i, submitted_at=t) for i, t in enumerate(spellings)])),
    )
    assert facts(cli, "select submitted_at::text, count(*) from facts.submissions group by all") == [
        ("2026-08-01 10:00:00", 3)
    ]


@pytest.mark.slow
def test_submissions_may_come_before_their_definitions_and_reloading_changes_nothing(cli, tmp_path, upstream):
    folder = save_snapshot(tmp_path / "snapshot", upstream)
    cli("load", folder)
    late = cli.sibling("late")
    late("load", folder / "submissions")
    assert late.value("select count(run_digest) from submissions") == 0
    late("load", folder / "kernels")
    assert late.views(without=READ_COLUMNS) == cli.views(without=READ_COLUMNS)

    release = (cli.data_dir / "warehouse.duckdb").readlink()
    assert "8 loaded before" in cli("load", folder).out
    assert (cli.data_dir / "warehouse.duckdb").readlink() == release


def test_a_file_too_long_to_hold_is_loaded_whole(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.jobs.load._RECORDS_HELD", 3)
    fetch(cli, "load", save(tmp_path / "rows.json", page([submission_row(i) for i in range(10)])))
    assert fetched_ids(cli) == list(range(10))


def test_a_pipe_is_loaded(cli):
    process = cli.spawn("load", "/dev/stdin", stdin=subprocess.PIPE)
    process.communicate(json.dumps(submission_row(5)))
    assert process.returncode == 0
    assert cli.query("select submission_id from submissions") == [(5,)]


def test_source_code_stays_out_of_the_warehouse(cli, tmp_path, upstream):
    good, invalid, unhashable = (upstream.kernels[i] | {"baseline": "secret_kernel()"} for i in (1, 2, 3))
    replies = (good, invalid | {"axes": 5}, unhashable | {"workloads": []})
    cli("load", *(save(tmp_path / f"{data['id']}.json", data) for data in replies), expect=3)
    assert cli.query("select definition_id from definitions") == [(1,)]
    assert cli.value("select count(*) from quarantine") == 2
    assert "secret_kernel" not in repr(cli.views())


def test_a_run_page_is_loaded_from_a_url(cli, stand_in):
    body = page_html(SyntheticRun(submission_id=7)).encode()
    stand_in.intercept = lambda request: Reply(headers={"Content-Type": "text/html"}, body=body)
    url = cli.env["PIPELINE_BASE_URL"] + "/runs/7"
    cli("load", url.replace("//", "//me:hunter2@"))
    assert cli.query("select submission_id, location, stated_rank from provenance") == [(7, url, 3)]


def test_backfill_follows_kernelindexs_redirect_and_can_select_days_and_kernels(cli, stand_in):
    runs = [
        SyntheticRun(1, kernel="001_synthetic_norm", observed_at="2026-08-01T23:59:59.999Z"),
        SyntheticRun(2, kernel="001_synthetic_norm", observed_at="2026-08-02T00:00:00.000Z"),
        SyntheticRun(3, kernel="002_synthetic_gemm", observed_at="2026-08-01T00:00:00.000Z"),
        SyntheticRun(4, source="another-board"),
    ]
    moved = Reply(302, {"Location": "/files/catalog.zst"})
    stand_in.intercept = lambda request: Reply(body=export_zst(runs)) if "files" in request.path else moved
    cli.env["PIPELINE_KERNELINDEX_URL"] = cli.env["PIPELINE_BASE_URL"]

    fetch(cli, "backfill", "--source", "kernelindex", "--until", "2026-08-01", "--kernel", "norm")
    assert fetched_ids(cli) == [1]
    result = cli("backfill", "--source", "kernelindex")
    assert cli.query("select submission_id from submissions order by 1") == [(1,), (2,), (3,)]
    assert "Skipped 1 " in result.out


@pytest.mark.slow
def test_each_wrapped_reply_is_dated_by_its_wrapper_unless_a_date_is_given(cli, tmp_path, upstream):
    row = upstream.rows[1][0] | {"sol_score": 0.1}
    wrappers = [
        {"fetched_at": "2026-11-25T00:00:00Z", "reply": {"data": page([row | {"sol_score": 0.2}])}},
        {"fetched_at": "2026-11-24T01:00:00+01:00", "reply": {"data": page([row])}},
        {"reply": {"data": upstream.kernels[1]}},
    ]
    path = tmp_path / "bundle.json"
    path.write_text(json.dumps({"collected": wrappers}))
    cli("load", path)
    history = "select published_sol_score, valid_from from submission_history order by version"
    assert cli.query(history) == [(0.1, datetime(2026, 11, 24)), (0.2, datetime(2026, 11, 25))]
    assert cli.value("select count(*) from cases") == len(upstream.kernels[1]["workloads"])
    assert "1 loaded before" in cli("load", path).out
    assert_replays(cli)
    cli("verify")

    dated = cli.sibling("dated")
    dated("load", path, "--as-of", "2026-11-26")
    assert {valid_from for _, valid_from in dated.query(history)} == {datetime(2026, 11, 26)}
