import json
from copy import deepcopy
from statistics import geometric_mean, mean

import pytest

from pipeline.demo.synthetic import generate
from pipeline.text.name_matching import resolve_kernel
from schemas.errors import UsageError
from tests.support.documents import REAL_DATA, SAVED_FORMS, trace_line
from tests.support.operations import fill


def trials(kernel, speedup=1.25, solution="synthétique", **evaluation):
    """A line per case, last case first, each `speedup` times faster than its baseline."""
    evaluation = {"log": "Clocks locked: yes\n"} | evaluation
    return [
        trace_line(**{"performance": {"latency_ms": case["baseline_latency_ms"] / speedup}} | evaluation)
        | {"definition": kernel["name"], "solution": solution, "workload": {"axes": case["axes"]}}
        for case in reversed(kernel["workloads"])
    ]


def case_scores(kernel, speedup):
    figures = [(case["baseline_latency_ms"], case["sol_ms"]) for case in kernel["workloads"]]
    return [min(1, (b - s) / (b / speedup - s + b - s)) for b, s in figures]


@pytest.fixture
def kernel(story):
    return story.upstream.kernels[1]


@pytest.fixture
def save(tmp_path):
    def save(lines, name="trace.jsonl", encode=str.encode):
        (tmp_path / name).write_bytes(encode("\n".join(json.dumps(line, ensure_ascii=False) for line in lines)))
        return tmp_path / name

    return save


def score(cli, *arguments):
    return cli("score", *arguments, "--format", "json").rows


def test_a_trace_is_scored_exactly_and_placed_on_the_board(story, kernel, save):
    [row] = score(story.cli, save(trials(kernel)))
    cases = kernel["workloads"]
    assert row["sol_score"] == pytest.approx(mean(case_scores(kernel, 1.25)))
    assert row["latency_ms"] == pytest.approx(geometric_mean(case["baseline_latency_ms"] for case in cases) / 1.25)
    assert (row["speedup"], row["fast_1_count"], row["remarks"]) == (pytest.approx(1.25), len(cases), None)
    assert (row["rank"], row["next_username"]) == (2, story.names[3])
    assert row["gap_to_next"] == pytest.approx(story.rows.first["sol_score"] - row["sol_score"])


def test_the_stack_chooses_the_board(story, kernel, save):
    path = save(trials(kernel, 0.9))
    assert [score(story.cli, path, *flags)[0]["rank"] for flags in ([], ["--stack", "v1.0"])] == [4, 2]
    assert "Ranked separately: --stack v1.0." in story.cli("score", path).out


def test_failed_and_missing_cases_count_zero_and_are_named(story, kernel, save):
    # Case 0 is missing, and case 1 passes once and fails once.
    path = save(trials(kernel)[:-1] + trials(kernel, status="TIMEOUT")[-2:-1])
    [row] = score(story.cli, path)
    assert row["sol_score"] == pytest.approx(mean([0, 0, *case_scores(kernel, 1.25)[2:]]))
    assert row["speedup"] == pytest.approx(1.25)
    assert row["remarks"].startswith("Failed, and counted as 0: case 1 (")
    assert "TIMEOUT. Missing, and counted as 0: case 0 (" in row["remarks"]
    assert row["remarks"] in story.cli("score", path).out

    cases = score(story.cli, path, "--cases")
    assert [(case["case_index"], case["status"]) for case in cases[:2]] == [(0, "MISSING"), (1, "TIMEOUT")]
    lost = [case["points_lost"] for case in cases]
    assert (lost, sum(lost)) == (sorted(lost, reverse=True), pytest.approx(1 - row["sol_score"]))
    assert "TIMEOUT" in story.cli("score", path, "--cases").out.split("costliest first")[1]


def test_a_trace_that_failed_throughout_scores_zero(story, kernel, save):
    path = save(trials(kernel, status="COMPILE_ERROR"))
    [row] = score(story.cli, path)
    assert (row["sol_score"], row["latency_ms"], row["speedup"]) == (0, None, None)
    assert "COMPILE_ERROR" in story.cli("score", path, "--cases").out


def test_files_are_pooled_by_definition_and_solution(story, kernel, save):
    one = save(trials(kernel, 1) + trials(kernel, solution="other"), "one")
    two = save(trials(kernel, 2) + trials(story.upstream.kernels[2]), "two")
    pooled, other, elsewhere = score(story.cli, one, two)
    assert pooled["sol_score"] == pytest.approx(mean(case_scores(kernel, 1 / 0.75)))
    assert "mean of 2 trials" in pooled["remarks"]
    assert (other["solution"], other["remarks"]) == ("other", None)
    assert elsewhere["definition"] == story.upstream.kernels[2]["name"]


def test_trials_cycle_through_cases_that_share_their_axes(cli, save):
    kernel = generate(kernels=1, submissions=0).kernels[1]
    kernel["workloads"][1]["axes"] = kernel["workloads"][0]["axes"]
    cli("load", save([{"data": kernel}], "kernel.json"))
    [row] = score(cli, save(trials(kernel)[::-1] * 2))
    assert (row["sol_score"], row["rank"]) == (pytest.approx(mean(case_scores(kernel, 1.25))), None)


def test_a_line_must_name_the_variable_axes_that_tell_cases_apart_and_no_others(cli, save):
    kernel = generate(kernels=1, submissions=0).kernels[1]
    first, second, *_ = kernel["workloads"]
    second["axes"] = dict(first["axes"])
    lines = json.loads(json.dumps(trials(kernel)[::-1]))
    second["axes"]["undeclared"] = 1
    cli("load", save([{"data": kernel}], "kernel.json"))
    assert score(cli, save(lines))[0]["sol_score"] == pytest.approx(mean(case_scores(kernel, 1.25)))

    lines[2]["workload"]["axes"] = {"hidden_size": 4096}
    error = cli("score", save(lines), expect=1).err
    assert "line 3: its axes fit several cases, since it lacks batch_size, seq_len" in error


def test_what_is_assumed_or_ignored_is_said(story, kernel, save):
    lines = trials(kernel, environment=None)
    [row] = score(story.cli, save([*lines, lines[0] | {"workload": {"axes": {"width": 7}}}]))
    assert "no such case: width=7" in row["remarks"]
    assert "B200 is assumed" in row["remarks"]


@pytest.mark.parametrize("form", ["utf-16-le with a mark", "windows-1252", "gzip"])
def test_however_a_trace_was_saved_it_scores_the_same(story, kernel, save, form):
    lines = trials(kernel)
    assert score(story.cli, save(lines, "saved é", SAVED_FORMS[form])) == score(story.cli, save(lines))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (trace_line(environment={"hardware": "NVIDIA H100"})["evaluation"], "line 1: measured on NVIDIA H100"),
        ({"status": "PASSED"}, "trace.jsonl: line 1"),
    ],
)
def test_a_trace_that_cannot_be_scored_is_refused(story, kernel, save, change, message):
    [line] = story.cli("score", save([trials(kernel)[0] | {"evaluation": change}]), expect=1).logs
    assert message in line["event"]


def test_an_unknown_definition_shape_or_file_is_refused(story, kernel, save, tmp_path):
    line = trials(kernel)[0]
    assert kernel["name"] in story.cli("score", save([line | {"definition": kernel["name"] + "x"}]), expect=2).err
    assert "no trial has the axes" in story.cli("score", save([line | {"workload": {"axes": {"n": 7}}}]), expect=1).err
    assert "No such file" in story.cli("score", tmp_path / "absent", expect=1).err


def test_a_trace_names_its_kernel_whole_or_with_the_flag(story, kernel, save):
    def named(*names):
        return save([line | {"definition": name} for name in names for line in trials(kernel)])

    unnumbered, part = kernel["name"].partition("_")[2], kernel["name"].rpartition("_")[2]
    assert score(story.cli, named(unnumbered))[0]["definition"] == kernel["name"]
    for name in (part, "1"):
        error = story.cli("score", named(name), expect=2).err
        assert kernel["name"] in error and "--kernel" in error
    assert score(story.cli, named(part), "--kernel", 1)[0]["definition"] == kernel["name"]
    assert "the traces are of 2: a, b" in story.cli("score", named("a", "b"), "--kernel", 1, expect=2).err


def test_a_name_that_two_kernels_have_without_their_numbers_is_refused():
    ids = {"001_gemm": 1, "007_gemm": 2, "008_fp8_gemm": 3}
    with pytest.raises(UsageError, match="fits 2 kernels"):
        resolve_kernel("gemm", ids, is_whole=True)
    assert resolve_kernel("gemm", ids, retired=["001_gemm"], is_whole=True) == "007_gemm"


def test_hidden_files_in_a_folder_are_skipped(story, kernel, save, tmp_path):
    (tmp_path / ".runs/.copies").mkdir(parents=True)
    (tmp_path / ".runs/._run.jsonl").write_bytes(b"\x00\x05\x16\x07" + bytes(40))
    save(trials(kernel, 2), ".runs/.copies/traces.json")
    path = save(trials(kernel), ".runs/run.jsonl")
    assert score(story.cli, path.parent) == score(story.cli, path)


@pytest.mark.parametrize(
    ("log", "is_locked"), [("", None), (None, None), ({}, None), ("Clocks locked: no\nClocks locked: yes", False)]
)
def test_clocks_get_a_remark_unless_every_log_says_that_they_were_locked(story, kernel, save, log, is_locked):
    [row] = score(story.cli, save(trials(kernel)[1:] + trials(kernel, log=log)[:1]))
    assert "--slowdown" in row["remarks"] and row["has_locked_clocks"] is is_locked
    assert ("not known whether the clocks" if is_locked is None else "clocks were not locked") in row["remarks"]
    assert row["sol_score"] == pytest.approx(mean(case_scores(kernel, 1.25)))


def test_a_rank_survives_the_slowdown_that_it_is_said_to_and_no_more(story, kernel, save):
    path = save(trials(kernel))
    [row] = score(story.cli, path)
    assert row["max_slowdown"] == pytest.approx(1.25 / 1.2, rel=1e-3)  # The next place down has a speedup of 1.2.
    kept, lost = (score(story.cli, path, "--slowdown", row["max_slowdown"] * more)[0] for more in (0.9999, 1.0001))
    assert (kept["rank"], lost["rank"]) == (2, 3)
    assert kept["max_slowdown"] == pytest.approx(row["max_slowdown"])
    assert "1.041×" in story.cli("score", path).out

    [slow] = score(story.cli, path, "--slowdown", 2)
    assert slow["sol_score"] == pytest.approx(mean(case_scores(kernel, 1.25 / 2)))
    assert (slow["latency_ms"], slow["max_slowdown"]) == (pytest.approx(2 * row["latency_ms"]), None)
    assert "at 2 times the measured latencies" in slow["remarks"]


@pytest.mark.parametrize("factor", ["0", "-1", "nan", "inf", "fast"])
def test_a_slowdown_is_a_positive_number(story, kernel, save, factor):
    story.cli("score", save(trials(kernel)), "--slowdown", factor, expect=2)


def test_a_batch_folder_is_read_and_its_files_can_be_kept_apart(story, kernel, save, tmp_path):
    for name, lines in {"a": trials(kernel, 1), "b": trials(kernel, 2), "empty": []}.items():
        (tmp_path / "L1" / name).mkdir(parents=True)
        (tmp_path / "L1" / name / "traces.json").write_text(json.dumps(lines, indent=2))
    save([{"problem": "a", "passed": 8}], "summary.json")
    save([kernel], "L1/a/definition.json")

    [merged] = score(story.cli, tmp_path)
    assert "mean of 2 trials" in merged["remarks"] and "--by-file" in merged["remarks"]
    assert score(story.cli, *tmp_path.iterdir(), tmp_path / "L1/a/traces.json") == [merged]
    apart = score(story.cli, tmp_path, "--by-file")
    assert [(row["file"], row["speedup"], row["remarks"]) for row in apart] == [
        (str(tmp_path / "L1" / name / "traces.json"), pytest.approx(speedup), None)
        for name, speedup in (("a", 1), ("b", 2))
    ]
    assert "holds no trace" in story.cli("score", tmp_path / "L1/empty", expect=1).err


def test_check_fails_a_run_that_would_not_be_ranked_or_is_under_the_bound(story, kernel, save):
    story.cli("score", save(trials(kernel)), "--check")
    for lines, rank, is_below_bound in ((trials(kernel)[1:], None, False), (trials(kernel, 500), 1, True)):
        [row] = story.cli("score", save(lines), "--check", "--format", "json", expect=1).rows
        assert (row["rank"], row["is_below_bound"]) == (rank, is_below_bound)
        assert ("under the speed-of-light bound" in story.cli("score", save(lines)).out) is is_below_bound


def test_a_kernel_made_again_has_the_name_and_gives_the_bounds(cli, stand_in, upstream, save):
    fill(cli, stand_in)
    again = upstream.kernels[9] = deepcopy(upstream.kernels.pop(1)) | {"id": 9}
    del upstream.rows[1]
    for case in again["workloads"]:
        case["sol_ms"] /= 2
    entry = upstream.submit(9, 1)
    cli("ingest")
    for name in (again["name"], again["name"][:9], "001", 9):
        assert [row["submission_id"] for row in cli("board", name, "--format", "json").rows] == [entry["id"]]
    assert {row["definition"] for row in cli("board", 1, "--format", "json").rows} == {again["name"] + "#1"}
    [row] = score(cli, save(trials(again)))
    assert (row["sol_score"], row["entrants"]) == (pytest.approx(mean(case_scores(again, 1.25))), 1)


def test_the_real_trace_is_scored(real_warehouse):
    [row] = score(real_warehouse, REAL_DATA / "traces" / "kernel-10.jsonl")
    assert (row["passed_count"], row["fast_1_total"], row["has_locked_clocks"]) == (16, 16, None)
    assert 0.5 < row["sol_score"] < 1


@pytest.mark.parametrize(("submission_id", "published"), [(106235, 0.651831), (106072, 0.497427)])
def test_real_timings_give_the_published_score(real_warehouse, save, submission_id, published):
    reply = json.loads((REAL_DATA / "responses" / f"submission-{submission_id}.json").read_text())["data"]
    lines = [
        trace_line(performance={"latency_ms": result["latency_ms"]})
        | {"definition": reply["kernel_name"], "workload": {"axes": result["workload_axes"]}}
        for result in reply["benchmark_results"]
        if result.get("latency_ms")
    ]
    [row] = score(real_warehouse, save(lines))
    assert row["sol_score"] == pytest.approx(published, abs=2e-5)
    assert row["latency_ms"] == pytest.approx(reply["latency_ms"], abs=1e-6)
