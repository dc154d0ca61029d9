"""The benchmarks' API server, in a process of its own so that it shares no interpreter with what is measured.

The process prints its URL and name, then answers one command per line of stdin until stdin closes.
"""

import json
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED_SERVER = ROOT.parent / "shared" / "tools" / "leaderboard.py"
KERNEL_WITH_NEWS = 38


class Server:
    def __init__(self, process):
        self._process = process
        self.url, self.name = self._read()

    def take_arrivals(self):
        """When each request since the last call arrived, in seconds."""
        return self._ask("arrivals")

    def add_row(self):
        self._ask("submit")

    def _ask(self, command):
        print(command, file=self._process.stdin, flush=True)
        return self._read()

    def _read(self):
        return json.loads(self._process.stdout.readline() or sys.exit("The benchmark's server stopped."))


def running_server(rows, latency_ms=0):
    return running("tests.benchmarks.server", rows, latency_ms)


@contextmanager
def running(module, *arguments):
    """The module's main program calls `serve`."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Server(process)


def _shared_server(rows):
    from schemas.clock import utc_now

    server = runpy.run_path(str(SHARED_SERVER))["Leaderboard"](frozen=True)
    server.grow_to(rows)

    def submit():
        server.rows[KERNEL_WITH_NEWS].insert(0, server.invent(KERNEL_WITH_NEWS, utc_now()))
        server.derived.clear()

    return server, submit, "../shared/tools/leaderboard.py (real rows topped up with synthetic ones)"


def _stand_in(rows):
    from pipeline.demo.server import StandIn
    from pipeline.demo.synthetic import generate

    upstream = generate(kernels=235, users=775, submissions=rows)
    return StandIn(upstream), lambda: upstream.submit(KERNEL_WITH_NEWS, 1), "the project's stand-in (synthetic rows)"


def serve(server, submit, name, latency_ms=0):
    arrivals = []

    def note_arrival(*_):
        arrivals.append(time.monotonic())
        if latency_ms:
            time.sleep(latency_ms / 1000)

    server.intercept = note_arrival
    with server.serving() as url:
        print(json.dumps([url, name]), flush=True)
        for command in sys.stdin:
            if command.strip() == "submit":
                submit()
            print(json.dumps(sorted(arrivals)), flush=True)
            arrivals.clear()
            server.requests.clear()


def main(rows, latency_ms):
    serve(*(_shared_server(rows) if SHARED_SERVER.exists() else _stand_in(rows)), latency_ms)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
