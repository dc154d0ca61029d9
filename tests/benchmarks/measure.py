"""Running one program and measuring it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).parent
PIPELINE = Path(sys.executable).with_name("pipeline")
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_COUNT = "import duckdb, sys; print(duckdb.connect(sys.argv[1], read_only=True).table(sys.argv[2]).shape[0])"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # Of the largest process, if it started others.
    output: str
    cpu_seconds: float
    arrivals: tuple[float, ...] = ()

    @property
    def requests(self):
        return len(self.arrivals)


def run(*command):
    """Run to the end, away from the user's own settings and token. A failure ends the benchmark."""
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("PIPELINE_", "SOL_EXECBENCH_"))
    }
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=log, env=environment | {"no_proxy": "127.0.0.1"})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{log.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss * _RSS_UNIT / 1e6, output.read(), usage.ru_utime + usage.ru_stime)


def folder_bytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def run_against(server, *command):
    server.take_arrivals()
    return replace(run(*command), arrivals=tuple(server.take_arrivals()))


def fetch_only(server):
    return run_against(server, sys.executable, HERE / "fetch_only.py", server.url)


def warm_up(server):
    """Let the server fill its caches. Returns the number of submissions that it lists."""
    return int(fetch_only(server).output)


def ingest(server, directory, listed, *, is_rate_limited=False, program=(PIPELINE,)):
    rate = [] if is_rate_limited else ["--rate", "0"]
    result = run_against(server, *program, "ingest", *rate, "--base-url", server.url, "--data-dir", directory)
    _require_rows(directory, "submissions", listed)
    return result


def load_with_dlt(server, directory, listed, python):
    result = run_against(server, python, HERE / "load_with_dlt.py", server.url, directory)
    _require_rows(directory, "loaded.submissions", listed)
    return result


def _require_rows(directory, table, listed):
    # In another process: a child's peak memory starts from its parent's, so this one must stay small.
    loaded = int(run(sys.executable, "-c", _COUNT, directory / "warehouse.duckdb", table).output)
    if loaded != listed:
        sys.exit(f"{table} has {loaded} rows, but the server lists {listed}.")
