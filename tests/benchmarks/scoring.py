"""Scoring many runs in one call, as an agent does that tries variants of a kernel."""

import json
import sys
from random import Random
from statistics import median

from tests.benchmarks.measure import PIPELINE, ingest, run, warm_up
from tests.benchmarks.scenarios import print_table, print_targets
from tests.benchmarks.server import running_server

_RUNS, _CASES, _REPEATS, _MOST_TIMES = 1000, 16, 5, 5
_CASES_OF_A_KERNEL = f"""
    from cases where definition = (select min(definition) from definitions where case_count = {_CASES})
    order by case_index
"""
# The second call is the measure, since a program in a loop has paid for its imports.
_CALL = """
import json, sys, time, pipeline
lines = [json.loads(line) for line in open(sys.argv[1])]
pipeline.score(lines[:1], sys.argv[2], user=1)
start, cpu_start = time.perf_counter(), time.process_time()
rows = pipeline.score(lines, sys.argv[2], user=1)
print(len(rows), time.perf_counter() - start, time.process_time() - cpu_start)
"""


def scoring(options, scratch):
    """One synthetic run and a thousand, by the command on a file and by the function on parsed lines."""
    with running_server(options.rows) as server:
        listed = warm_up(server)
        ingest(server, scratch / "data", listed)
    common = ("--format", "json", "--data-dir", scratch / "data")
    cases = json.loads(run(PIPELINE, "sql", _CASES_OF_A_KERNEL, *common).output)
    paths = {count: _write_trace(scratch / f"{count}.jsonl", cases, count) for count in (1, _RUNS)}

    def command(path):
        done = run(PIPELINE, "score", path, "--user", "1", *common)
        return len(json.loads(done.output)), done.seconds, done.cpu_seconds

    def function(path):
        return tuple(map(float, run(sys.executable, "-c", _CALL, path, scratch / "data").output.split()))

    table, targets = [], []
    for name, measure in (("`pipeline score`", command), ("`pipeline.score()`", function)):
        seconds = {}
        for count, path in paths.items():
            scored, clock, cpu = zip(*(measure(path) for _ in range(_REPEATS)), strict=True)
            if set(scored) != {count}:
                sys.exit(f"{name} gave {scored} rows for {count} runs.")
            seconds[count] = median(clock)
            table.append([name, f"{count:,}", f"{median(clock):.2f}", f"{median(cpu):.2f}"])
        targets.append((f"{name} of {_RUNS:,} runs, × the time of one", seconds[_RUNS] / seconds[1], _MOST_TIMES))
    print(f"{listed:,} rows from {server.name}; synthetic runs of {_CASES} cases; medians of {_REPEATS} calls.\n")
    print_table(["Call", "Runs", "Seconds", "CPU seconds"], table)
    print_targets(targets)


def _write_trace(path, cases, count):
    """With the fields that the harness writes, so that a line is as long as a real one."""
    random = Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            speedup = random.uniform(0.5, 2)
            for case in cases:
                latency_ms = case["baseline_ms"] / speedup * random.uniform(0.9, 1.1)
                evaluation = {
                    "status": "PASSED",
                    "environment": {"hardware": "NVIDIA B200", "libs": dict.fromkeys(("torch", "triton", "cuda"), "1")},
                    "timestamp": "2026-09-01T12:00:00.000000",
                    "log": "",
                    "correctness": {"max_relative_error": 0.0, "max_absolute_error": 0.0, "has_nan": False},
                    "performance": {"latency_ms": latency_ms, "reference_latency_ms": 0.0, "speedup_factor": 0.0},
                }
                workload = {"uuid": f"synthetic-{case['case_index']}", "axes": json.loads(case["axes"])}
                line = {"definition": case["definition"], "solution": f"variant-{number}", "workload": workload}
                print(json.dumps(line | {"evaluation": evaluation}), file=file)
    return path
