"""Measure the pipeline against its performance targets, and print the results as Markdown."""

import argparse
import os
import platform
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks.cold import cold, quiet
from tests.benchmarks.day import day
from tests.benchmarks.scenarios import compare, queries, rate, report, scale, sizes
from tests.benchmarks.scoring import scoring
from tests.benchmarks.workflow import workflow
from tests.benchmarks.year import year

# They run in this order: from `queries` on they load DuckDB here, which would raise later children's peak memory.
SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (year, cold, compare, scale, sizes, rate, report, scoring, queries, day, quiet, workflow)
}


def hardware():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB; "
        f"{platform.system()}, Python {platform.python_version()}, DuckDB {version('duckdb')}"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["compare"], help=f"any of: {', '.join(SCENARIOS)}")
    parser.add_argument("--rows", type=int, default=56_000, help="submissions on the server (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="rounds of the repeated scenarios (default: %(default)s)")
    parser.add_argument("--days", type=int, default=365, help="days of simulated history (default: %(default)s)")
    parser.add_argument("--fresh-clones", action="store_true", help="in day, keep only the archive between ticks")
    parser.add_argument("--dlt-python", default=sys.executable, help="an interpreter that has dlt (default: this one)")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - SCENARIOS.keys():
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")

    print(f"Hardware: {hardware()}.\n")
    for name, scenario in SCENARIOS.items():
        if name in options.scenarios:
            print(f"## {name}\n", flush=True)
            with tempfile.TemporaryDirectory(prefix="pipeline-bench-") as scratch:
                scenario(options, Path(scratch))


if __name__ == "__main__":
    main()
