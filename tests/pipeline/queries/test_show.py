import csv
import json
import re

import pytest

from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.kernelindex import SyntheticRun, export_zst, page_text
from tests.support.saved import reply, save

PAGES = (1638, 7548, 9048, 25999, 39183)
SECTIONS = {
    "Primary measurement",
    "Identity",
    "Correctness",
    "Workload",
    "Measurements",
    "Protocol",
    "Environment",
    "Artifacts",
    "Replications and notes",
    "Recomputed",
    "History",
    "Source",
}


def embedded_json(page):
    return page[page.index("\n{\n") + 1 : page.index("\n}\n") + 3]


def digest(story, name, column="run_digest"):
    return story.cli.value(f"select {column} from submissions where submission_id = ?", getattr(story.ids, name))


@needs_real_data
@pytest.mark.parametrize("submission_id", PAGES)
@pytest.mark.parametrize("warehouse", ["real_warehouse", "pages_alone"])
def test_show_has_what_the_real_run_page_has(request, warehouse, submission_id):
    cli = request.getfixturevalue(warehouse)
    page = (REAL_DATA / "run-pages" / f"{submission_id}.txt").read_text(encoding="utf-8")
    assert cli("show", submission_id, "--manifest").out == embedded_json(page)

    shown = cli("show", re.search(r"^sha256:\w+…", page, re.M)[0]).out
    assert set(shown.splitlines()) >= SECTIONS
    latency, unit = re.search(r"^([\d.]+)(µs|ms)mean", page, re.M).groups()
    score, speedup, faster = re.search(r"^(SOL .*) · (.*) reference · (.*)", page, re.M).groups()
    values = re.findall(r"^(?:project|revision|external id|harness|timer|gpu|comparabilityFamily)(.*)", page, re.M)
    key, observed = re.search(r"comparison key(.*)…", page)[1], re.search(r"observed (.*)", page)[1]
    for text in (f"{latency} {unit} geometric mean", score, f"{speedup} the scoring baseline", faster, key, observed):
        assert text in shown
    assert len(values) == 7
    assert all(value in shown for value in values)
    assert ("published 2026-08-24" in shown) == (warehouse == "pages_alone")


@pytest.mark.parametrize("source", ["page", "export"])
def test_a_row_known_only_from_a_republisher(cli, tmp_path, source):
    run = SyntheticRun()
    (tmp_path / "saved").write_bytes(page_text(run).encode() if source == "page" else export_zst([run]))
    cli("load", tmp_path / "saved")
    submission_id = cli.value("select submission_id from submissions")
    assert json.loads(cli("show", submission_id, "--manifest").out) == json.loads(embedded_json(page_text(run)))
    assert set(cli("show", submission_id).out.splitlines()) >= SECTIONS
    assert "via KernelIndex" in cli("show", submission_id, "--cite").out
    username, definition = cli.query("select username, definition from submissions where user_id is null")[0]
    assert cli("compare", f"{username}@{definition}", "--format", "json").rows[0]["submission_id"] == submission_id
    assert [row["rank"] for row in cli("headroom", username, "--format", "json").rows] == [1]
    suite = cli.value("select workload_digest from submissions")
    assert "Shared by 1 submission" in cli("show", suite).out


def test_the_manifest_is_laid_out_like_a_run_page(cli, story, tmp_path):
    row = story.rows.first | {"username": "synthétique", "latency_ms": 0.00005, "avg_speedup": 8.0}
    for name, value in (("kernel", story.upstream.kernels[1]), ("row", row)):
        save(tmp_path / f"{name}.json", value)
    cli("load", tmp_path / "kernel.json", tmp_path / "row.json")
    text = cli("show", row["id"], "--manifest").out
    assert text.startswith('{\n  "run": {\n    "kind": "BenchmarkRun",\n    "spec": {\n      "status": "passed",\n')
    assert '"latency_ms": 0.00005,\n          "avg_speedup": 8,\n' in text
    assert '"title": "synthétique · ' in text


def test_one_row_has_both_ranks_and_the_gap_to_first(story):
    [row] = story.cli("show", story.ids.early, "--format", "json").rows
    assert (row["rank"], row["user_rank"], row["latency_rank"], row["entrants"]) == (None, 3, 4, 3)
    assert row["gap_to_first"] == pytest.approx(story.rows.first["sol_score"] - story.rows.early["sol_score"])
    assert "none (the user's entry is 3 of 3)" in story.cli("show", story.ids.early).out


def test_the_interval_says_whether_the_score_is_possible(story):
    for name, verdict in (("first", "is possible"), ("misscored", "is impossible")):
        submission_id = getattr(story.ids, name)
        [row] = story.cli("show", submission_id, "--format", "json").rows
        # All its cases gain alike, so its speedup tells nothing, but they all beat the baseline.
        assert 0.4999 < row["score_low"] <= row["recomputed_sol_score"] <= row["score_high"] < 0.65
        assert row["is_possible"] == (name == "first")
        line = f"{row['score_low']:.6f} to {row['score_high']:.6f}, so the published {row['published_sol_score']:.6f}"
        assert f"{line} {verdict}" in story.cli("show", submission_id).out
    for submission_id in (story.ids.failed, story.ids.other_gpu):
        assert story.cli("show", submission_id, "--format", "json").rows[0]["is_possible"] is None
        assert "interval" not in story.cli("show", submission_id).out


def test_a_result_known_only_from_a_board_is_checked(story, boards_alone):
    assert "so the published 0.100000 is impossible" in boards_alone("show", "1@2").out
    assert "is possible" in boards_alone("show", "3@1").out
    [found] = (row for row in boards_alone("verify", "--format", "json").rows if row["check"] == "scores")
    assert found["subject"] == f"{story.upstream.kernels[2]['name']}, B200, v1.1, synthetic-01"


def test_every_state_of_a_submission_can_be_shown(story):
    for submission_id in vars(story.ids).values():
        assert set(story.cli("show", submission_id).out.splitlines()) >= SECTIONS
    assert "is_disqualified false → true" in story.cli("show", story.ids.cheat).out
    assert "FAILED" in story.cli("show", story.ids.failed, "--manifest", expect=1).err


@pytest.mark.parametrize(
    "spelled", [str, str.upper, lambda text: text[7:], lambda text: text[7:19] + "…", lambda text: f" {text[:20]}..."]
)
@pytest.mark.parametrize("column", ["run_digest", "implementation_digest"])
def test_a_digest_may_be_cut_short(story, column, spelled):
    [row] = story.cli("show", spelled(digest(story, "first", column)), "--format", "json").rows
    assert row["submission_id"] == story.ids.first


def test_an_old_digest_still_gives_its_own_manifest(story):
    def latency(reference):
        run = json.loads(story.cli("show", reference, "--manifest").out)["run"]
        return run["spec"]["sourceNative"]["metrics"]["latency_ms"]

    assert latency(story.old_digest) < latency(story.ids.alone) == story.rows.alone["latency_ms"]
    assert "earlier version" in story.cli("show", story.old_digest).out
    assert story.old_digest in story.cli("show", story.old_digest, "--cite").out


@pytest.mark.parametrize(
    ("column", "kind"),
    [("operation_digest", "OperationSpec"), ("protocol_digest", "BenchmarkProtocol"), ("comparison_key", None)],
)
def test_a_shared_digest_says_what_it_is(story, column, kind):
    shared = digest(story, "first", column)
    [row] = story.cli("show", shared, "--format", "json").rows
    assert row["kind"] == (kind or "comparison key")
    assert row["submission_count"] == story.cli.value(f"select count(*) from submissions where {column} = ?", shared)
    manifest = story.cli("show", shared, "--manifest", expect=0 if kind else 1)
    assert kind is None or json.loads(manifest.out)["kind"] == kind


def test_a_citation_has_the_url_the_digest_and_the_day(story):
    [row] = csv.DictReader(story.cli("show", story.ids.first, "--cite", "--format", "csv").out.splitlines())
    read_at = story.cli.value("select read_at from provenance where submission_id = ?", story.ids.first)
    assert row["url"].endswith(f"/api/submissions/{story.ids.first}")
    assert (row["run_digest"], row["accessed"]) == (digest(story, "first"), str(read_at.date()))
    assert all(row[name] in row["citation"] for name in ("url", "run_digest", "accessed", "snapshot"))
    assert row["snapshot"] == story.cli.value("select snapshot from about")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["999"], "the nearest are 14, 13"),
        (["ffffffffffff"], "the nearest are sha256:"),
        (["synthetic-01"], "neither"),
        (["1", "--manifest", "--cite"], "choose one"),
    ],
)
def test_what_cannot_be_found_gets_one_line(story, arguments, message):
    [line] = story.cli("show", *arguments, expect=2).logs
    assert message in line["event"]


def test_an_ambiguous_prefix_lists_what_it_fits(story):
    prefix = story.cli.value("select mode(left(digest, 8)) from manifests")
    assert "digests: " + prefix in story.cli("show", prefix, expect=2).err


def test_cases_faster_are_counted_where_the_timings_are_known(story, cli, tmp_path):
    kernel = story.upstream.kernels[1]
    slow, *fast = kernel["workloads"]
    timings = [(slow, 2.0), *((case, 0.9) for case in fast[1:])]  # And one is missing.
    results = [
        {"workload_axes": case["axes"], "latency_ms": case["baseline_latency_ms"] * factor} for case, factor in timings
    ]
    save(tmp_path / "kernel.json", kernel)
    save(tmp_path / "row.json", story.rows.first | {"benchmark_results": results})
    cli("load", tmp_path / "kernel.json", tmp_path / "row.json")
    recomputed = cli("show", story.ids.first).out.split("Recomputed")[1].split("Identity")[0]
    assert f"{len(fast) - 1}/{len(fast) + 1} cases faster" in recomputed


def test_a_result_known_only_from_a_board_is_found_by_its_user_or_by_the_boards_id(story, boards_alone):
    [row] = boards_alone("show", "Synthetic-01@1", "--format", "json").rows
    assert (row["submission_id"], row["board_submission_id"], row["rank"]) == (None, story.ids.second, 2)
    assert row["published_sol_score"] == story.rows.second["sol_score"]
    assert list(row) == list(story.cli("show", story.ids.second, "--format", "json").rows[0])
    for arguments in ([story.ids.second], ["Synthetic-01", "--kernel", 1]):
        assert boards_alone("show", *arguments, "--format", "json").rows == [row]
    assert "Board entry by Synthetic-01" in boards_alone("show", story.ids.second).out
    assert "/leaderboard/kernel/1/B200" in boards_alone("show", story.ids.second, "--cite").out
    assert "only from a board" in boards_alone("show", story.ids.second, "--manifest", expect=1).err
    assert "only from a board" in boards_alone("note", story.ids.second, "x", "--kind", "issue", expect=2).err


def test_a_users_entry_is_shown_as_its_submission(story):
    assert story.cli("show", "synthetic-01@1").out == story.cli("show", story.ids.third).out
    assert story.cli("show", "synthetic-01@1", "--stack", "v1.0").out == story.cli("show", story.ids.old_stack).out


def test_an_id_that_boards_share_needs_its_kernel(cli, upstream, tmp_path):
    for key in (1, 2):
        board = reply(upstream, f"/leaderboard/kernel/{key}/B200")
        next(row for row in board["rankings"] if row["rank"] == 1)["submission_id"] = 7000
        save(tmp_path / f"boards/{key}.json", board)
    cli("load", tmp_path / "boards")
    assert f"@{upstream.kernels[2]['name']}" in cli("show", 7000, expect=2).err
    cli("load", save(tmp_path / "row.json", upstream.submit(3, 1, id=7000)))
    for flags, key in (([], 3), (["--kernel", 2], 2)):
        assert cli("show", 7000, *flags, "--format", "json").rows[0]["definition"] == upstream.kernels[key]["name"]


@pytest.mark.parametrize("kernel_id", [None, 1])
def test_a_row_of_an_unknown_type_has_no_result(cli, upstream, tmp_path, kernel_id):
    row = upstream.submit(1, 1, type="bundle") | ({} if kernel_id else {"kernel_id": None, "kernel_name": None})
    cli("load", save(tmp_path / "kernel.json", upstream.kernels[1]), save(tmp_path / "row.json", row))
    assert cli.query("select ineligible_reason, run_digest from submissions") == [("unknown_type", None)]
    assert cli.query("from leaderboard") == cli.query("from standings") == []
    assert "unknown type" in cli("show", row["id"], "--manifest", expect=1).err
