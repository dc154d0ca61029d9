"""What `score` tells a team: whether to submit, how much faster to get, and which solution to use for each case."""

import json
import subprocess
from random import Random

import pytest

import pipeline
from pipeline.demo.totals import column
from schemas.clock import utc_now
from tests.pipeline.queries.test_score import score, trials
from tests.support.documents import trace_line

TIMER_LOG = "Timing failed: Expected kernel activity sequence not found at iteration 3"
NEWCOMER = 999


@pytest.fixture
def kernel(story):
    return story.upstream.kernels[1]


@pytest.fixture
def save(tmp_path):
    def save(lines):
        (tmp_path / "trace.json").write_text(json.dumps(lines))
        return tmp_path / "trace.json"

    return save


def timed(kernel, timings, solution):
    """A line per case, in order. A timing of None is a failed case."""
    return [
        trace_line(status="PASSED" if ms else "TIMEOUT", performance={"latency_ms": ms})
        | {"definition": kernel["name"], "solution": solution, "workload": {"axes": case["axes"]}}
        for case, ms in zip(kernel["workloads"], timings, strict=True)
    ]


def random_timings(upstream, kernel_id, random):
    """Often those of an entry, which makes a tie. Sometimes under the bound, or with a failed case."""
    if random.random() < 0.3:
        return list(upstream.timings[random.choice(upstream.ranking(kernel_id, "B200", "v1.1"))["submission_id"]])
    speedup = random.choice([random.uniform(0.3, 3)] * 9 + [100])
    baselines = column(upstream.kernels[kernel_id], "baseline_latency_ms")
    timings = [ms / speedup * random.uniform(0.8, 1.2) for ms in baselines]
    return [*timings[:-1], None] if random.random() < 0.1 else timings


def place_of(upstream, team, kernel_id):
    """By the stand-in's own boards: the team's rank on the kernel, and its overall score."""
    best = {
        each: next((entry for entry in upstream.ranking(each, "B200", "v1.1") if entry["user_id"] in team), {})
        for each in upstream.kernels
    }
    return best[kernel_id].get("rank"), sum(entry.get("sol_score", 0) for entry in best.values()) / len(best)


@pytest.mark.slow
def test_a_submitted_run_gets_the_rank_and_the_gain_that_were_promised(cli, stand_in, upstream):
    random, outcomes = Random(0), set()
    upstream.window = 10
    for _ in range(2):  # The second round has the ties and the results under the bound that the first one left.
        cli("ingest")
        for team in ([1], [2], [3, 4], [NEWCOMER], [5, NEWCOMER]):
            runs = [(each, random_timings(upstream, each, random)) for each in upstream.kernels for _ in range(12)]
            traces = [timed(upstream.kernels[each], timings, str(n)) for n, (each, timings) in enumerate(runs)]
            for (kernel_id, timings), row in zip(runs, pipeline.score(traces, cli.data_dir, users=team), strict=True):
                old_rank, old_score = place_of(upstream, team, kernel_id)
                upstream.submit(kernel_id, random.choice(team), utc_now(), timings=timings)
                rank, new_score = place_of(upstream, team, kernel_id)
                upstream.rows[kernel_id].pop()
                assert (row["current_rank"], row["rank"]) == (old_rank, rank)
                assert row["standings_gain"] == pytest.approx(new_score - old_score, abs=1e-12)
                assert row["is_improvement"] is (rank != old_rank or new_score > old_score)
                outcomes.add((row["is_improvement"], rank != old_rank, old_rank is None))
        for kernel_id, timings in random.sample(runs, 8):
            upstream.submit(kernel_id, random.randint(1, 8), timings=timings)
    assert len(outcomes) == 5  # Every combination that can be.

    cli("ingest")
    overall = "select coalesce(max(sol_score), 0) from standings where collection = 'all' and stack_version = 'v1.1'"
    before = cli.value(overall + " and user_id = 6")
    timings = [ms * 1.01 for ms in column(upstream.kernels[1], "sol_ms")]
    [row] = pipeline.score(timed(upstream.kernels[1], timings, "last"), cli.data_dir, user=6)
    entry = upstream.submit(1, 6, timings=timings)
    cli("ingest")
    assert cli.value("select rank from leaderboard where submission_id = ?", entry["id"]) == row["rank"]
    assert cli.value(overall + " and user_id = 6") - before == pytest.approx(row["standings_gain"])


@pytest.mark.parametrize(
    ("user", "speedup", "code", "sentence"),
    [
        (3, 1.25, 1, "would stay at rank 1 with 0."),
        (1, 1.15, 0, "would keep synthetic-01 (id 1) at rank 3, and add 0."),
        (1, 1.25, 0, "would take synthetic-01 (id 1) from rank 3 to 2, and add 0."),
        (NEWCOMER, 0.5, 0, "would take a user not yet seen (id 999) to rank 4"),
        (NEWCOMER, 500, 1, "under the speed-of-light bound"),
    ],
)
def test_the_table_and_the_check_say_whether_to_submit(story, kernel, save, user, speedup, code, sentence):
    path = save(trials(kernel, speedup) + trials(kernel, 0.4, "slow"))
    assert sentence in story.cli("score", path, "--user", user, "--check", expect=code).out


def test_only_the_entry_on_the_stack_and_the_gpu_of_the_run_counts(story, kernel):
    def current_rank(kernel, **options):
        return pipeline.score(trials(kernel), story.cli.data_dir, **options)[0]["current_rank"]

    assert [current_rank(kernel, user=1, stack=stack) for stack in ("v1.0", "v1.1")] == [1, 3]
    assert current_rank(story.upstream.kernels[3], user=4) is None  # Their entry is on the H100.


@pytest.mark.parametrize("slowdown", [1, 1.2])
def test_the_stated_speedup_takes_the_place_and_a_little_less_does_not(story, kernel, slowdown):
    [row] = pipeline.score(trials(kernel, 0.9), story.cli.data_dir, slowdown=slowdown)
    factors = [row[name] * margin for name in ("speedup_to_next", "speedup_to_first") for margin in (0.9999, 1)]
    faster = [trials(kernel, 0.9 * factor, str(factor)) for factor in factors]
    assert [row["rank"] for row in pipeline.score(faster, story.cli.data_dir, slowdown=slowdown)] == [4, 3, 2, 1]


def test_best_of_adds_a_run_for_each_definition_and_names_each_cases_solution(story, kernel, save):
    other = story.upstream.kernels[4]  # Some of its cases have the same axes.
    baselines = column(other, "baseline_latency_ms")
    even = [ms if index % 2 else ms / 2 for index, ms in enumerate(baselines)]
    odd = [ms / 2 if index % 2 else None for index, ms in enumerate(baselines)]
    path = save(timed(other, even, "even") + timed(other, odd, "odd") + trials(kernel))
    *_, alone, added_alone, best = score(story.cli, path, "--best-of")
    assert (best["solution"], best["speedup"], best["rank"]) == ("best-of", pytest.approx(2), 1)
    assert added_alone == alone | {"solution": "best-of"}
    cases = score(story.cli, path, "--best-of", "--cases")[-len(baselines) :]
    assert all(case["chosen_solution"] == ["even", "odd"][case["case_index"] % 2] for case in cases)
    assert " odd\n" in story.cli("score", path, "--best-of", "--cases").out.split("Cases of best-of")[1]


@pytest.mark.parametrize(
    ("status", "log", "is_retried", "rank", "remark"),
    [
        ("RUNTIME_ERROR", TIMER_LOG + "\ud800", True, 2, "timer failed are left out"),
        ("RUNTIME_ERROR", TIMER_LOG, False, None, "time these again"),
        ("RUNTIME_ERROR", "CUDA error: an illegal memory access", True, None, "Failed"),
        ("INCORRECT_NUMERICAL", TIMER_LOG, True, None, "Failed"),
    ],
)
def test_only_a_failure_of_the_timer_is_forgiven(story, kernel, status, log, is_retried, rank, remark):
    lines = trials(kernel, status=status, log=log)[:1] + trials(kernel)[0 if is_retried else 1 :]
    [row] = pipeline.score(lines, story.cli.data_dir)
    assert row["rank"] == rank and remark in row["remarks"] and "mean of" not in row["remarks"]


def test_stdin_a_path_and_parsed_lines_give_the_same_rows(story, kernel, save):
    lines = [line | {"definition": "L1/001"} for line in trials(kernel)]
    path, data_dir = save(lines), story.cli.data_dir
    expected = score(story.cli, path, "--user", 1)
    piped = story.cli.spawn("score", "-", "--user", 1, "--format", "json", stdin=subprocess.PIPE)
    assert json.loads(piped.communicate(path.read_text())[0]) == expected
    for traces in (path, [str(path)], iter(lines), [lines]):
        assert pipeline.score(traces, data_dir, user=1) == expected
    assert pipeline.score(lines, data_dir, cases=True, kernel=1) == score(story.cli, path, "--cases")


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"traces": []}, pipeline.UsageError, "name a trace"),
        ({"traces": 7}, pipeline.UsageError, "not int"),
        ({"traces": "absent.json"}, pipeline.PipelineError, "absent.json: No such file"),
        ({"traces": [[trace_line(), {}]]}, pipeline.PipelineError, r"traces\[0\]: line 2: not a harness trace"),
        ({"slowdown": "2"}, pipeline.UsageError, "slowdown takes a number"),
        ({"user": "nobody at all"}, pipeline.UsageError, "no user is called"),
        ({"user": 3, "check": True}, pipeline.PipelineError, "no run is an improvement"),
    ],
)
def test_the_function_names_what_is_wrong(story, kernel, arguments, error, cause):
    with pytest.raises(error, match=cause):
        pipeline.score(**{"traces": trials(kernel), "data_dir": story.cli.data_dir} | arguments)
