"""Run ticks in simulated time against a changing leaderboard, with faults, and check the warehouse after each."""

import hashlib
import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, timedelta
from email.utils import format_datetime
from itertools import cycle
from random import Random

from pipeline.demo.server import Reply, StandIn
from tests.soak.faults import Fault, catalogue
from tests.soak.model import Model
from tests.soak.world import EVENTS, TOKEN, World
from tests.support.operations import flip, later, listed

# They average 4.6 hours, so that 2,000 ticks span a year. Two of them stay under the day for which a board is held.
INTERVALS = [timedelta(hours=hours) for hours in (0.25, 1, 6, 11)]
MONITOR = ("status", "--max-age", "10m")  # Shorter than any interval, so one bad tick must trip it.
ON_HOLD = "from core.doubts where list_contains([d.reason for d in doubts if d.ends_at = 'infinity'], 'unconfirmed')"

# Runs an ingest under a moved clock, and kills itself just before its nth operation on the data directory.
KILLED = """
import os, signal, sys
from pipeline.cli.app import main
from tests.support.operations import later
left = int(sys.argv[1])
def watch(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove") and os.environ["PIPELINE_DATA_DIR"] in str(arguments[0]):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
with later(seconds=float(sys.argv[2])):
    sys.addaudithook(watch)
    main(sys.argv[3:])
"""


class Soak:
    def __init__(self, cli, seed, limit, pace=1):
        """`pace` multiplies the events between two ticks, so that rare coincidences come sooner."""
        self._pace = pace
        self.counts = Counter()
        self.faults = Counter()
        self._cli = cli
        self._random = Random(seed)
        self.world = World(self._random, limit)
        self.model = Model(self.world, Random(seed))
        self._server = StandIn(self.world.upstream, self._answer)
        self._fault = Fault()
        self._on_tick = lambda: None
        self._served = {}  # The public ids on each page that was served intact to a job that lived, by its digest.
        self._pages = {}  # The same, for the running job.

    def run(self, ticks, clean_ticks_per_fault, on_tick=lambda: None):
        """The faults take turns in a random order, so that a short run has each of them too."""
        names = list(catalogue(self._random, None, timedelta(0), None))
        self._random.shuffle(names)
        self._on_tick = on_tick
        with self._collecting():
            for name in cycle(names):
                if self.counts["ticks"] >= ticks and len(self.faults) == len(names):
                    break
                self._episode(name, self._random.randint(0, 2 * clean_ticks_per_fault))
                if self.faults.total() % 8 == 0:
                    self._clean_day()

    def run_ordinary(self, rounds):
        """No faults, and in each round every ordinary event, in a random order and two to a tick."""
        with self._collecting():
            for _ in range(rounds):
                events = self._random.sample([*EVENTS, "submit", "disqualify", "rescore"], len(EVENTS) + 3)
                for pair in zip(events[::2], events[1::2], strict=False):
                    self.world.pass_time(self._random.choice(INTERVALS), events=0)
                    for name in pair:
                        self.world.happen(name)
                    self._tick(Fault(), " and ".join(pair), *self._random.choice([(), ("--full",)]), is_clean=True)

    @contextmanager
    def _collecting(self):
        with self._server.serving() as url:
            self._cli.env |= {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": TOKEN, "PIPELINE_TIMEOUT": "3"}
            self._tick(Fault(), "the first ingest", is_clean=True)
            yield
            self._clean_day()
        self._check_the_end()

    def _episode(self, name, clean_ticks):
        cache, cached_at = StandIn(deepcopy(self.world.upstream)), self.world.now
        for _ in range(clean_ticks):
            self._pass_time()
            self._tick(Fault(), "no fault", is_clean=True)
        self.faults[name] += 1
        for _ in range(self._random.randint(1, 2)):
            last_read = StandIn(deepcopy(self.world.upstream))
            self._pass_time()
            self.world.submit()
            fault = catalogue(self._random, cache, self.world.now - cached_at, last_read)[name]
            self._tick(fault, name, *self._random.choice([(), ("--full",)]))
        self.world.offset += INTERVALS[0]
        self._tick(Fault(), f"a clean full read after {name}", "--full", is_clean=True)

    def _pass_time(self):
        self.world.pass_time(self._random.choice(INTERVALS), events=self._random.choice([0, 0, 1, 2]) * self._pace)

    def _clean_day(self):
        self._tick(Fault(), "the start of a clean day", "--full", is_clean=True)
        self.world.offset += timedelta(days=1)
        self._tick(Fault(), "the end of a clean day", is_clean=True, expects_all_complete=True)

    def _tick(self, fault, name, *flags, is_clean=False, expects_all_complete=False):
        self.counts["ticks"] += 1
        self.world.offset += timedelta(seconds=1)
        if fault.remakes_kernel:
            self.world.remake_kernel()
        if fault.flips_byte_in:
            self._damage_and_repair(fault.flips_byte_in)
        self._fault, self._pages = fault, {}
        if self._ingest(fault, flags):
            self._served |= self._pages
        monitor = self._run(*MONITOR, expect=None)
        # A job that the monitor passes has read all that it had to, so the model may hold it to that.
        paths, fully_read = {request.path for request in self._server.requests}, set()
        if fault.boards_as_of:
            self.world.note_stale_boards(fault.boards_as_of)
        elif is_clean or not monitor.code:
            fully_read = {key for key in self.world.upstream.kernels if f"/kernels/{key}" in paths}
            self.world.note_tick(fully_read | ({None} if "/collections" in paths and flags else set()))
        self.world.versions.note_tick(fully_read)
        with self._cli.connect() as connection:
            try:
                self.model.check(connection, expects_all_complete=expects_all_complete)
                if fault.boards_as_of:
                    self.model.check_listed_rows(connection, listed(self._server.requests))
                if monitor.code and is_clean:
                    assert connection.sql(ON_HOLD).fetchall() and not expects_all_complete, (
                        f"a false alarm: {monitor.err}"
                    )
                    self.counts["clean ticks with a board on hold"] += 1
            except AssertionError as error:
                error.add_note(f"After tick {self.counts['ticks']}: {name} {' '.join(flags)}")
                raise
        self.counts["ticks after which the monitor failed"] += bool(monitor.code)
        self._server.requests.clear()
        self._on_tick()

    def _ingest(self, fault, flags):
        """Returns whether the job lived to its end."""
        if fault.kill_at is None:
            self._run("ingest", *flags, expect=None, clock_error=fault.clock_error)
            return True
        arguments = [str(fault.kill_at), str(self.world.offset.total_seconds()), "ingest", *flags]
        job = subprocess.run(
            [sys.executable, "-c", KILLED, *arguments], env=self._cli.environment(), capture_output=True
        )
        is_killed = job.returncode == -signal.SIGKILL
        has_met_404 = job.returncode == 3 and b"HTTP 404" in job.stderr  # Of a board that is not yet closed.
        assert job.returncode == 0 or is_killed or has_met_404, job.stderr
        self.counts["jobs killed"] += is_killed
        return not is_killed

    def _damage_and_repair(self, pattern):
        path = self._random.choice(sorted((self._cli.data_dir / "archive").glob(pattern)))
        flip(path, self._random.randrange(path.stat().st_size))
        if self._run("verify", expect=None).code:  # A few bits of a compressed frame mean nothing.
            for loss in self._run("repair", "--format", "json", expect=None).rows:
                self.counts["reads that repair named as lost"] += loss["kind"] == "read"
                self._served.pop(loss["document"], None)
            self._run("verify")
            with self._cli.connect() as connection:
                self.model.check(connection)

    def _run(self, *arguments, expect=0, clock_error=timedelta(0)):
        with later(seconds=(self.world.offset + clock_error).total_seconds()):
            return self._cli(*arguments, expect=expect)

    def _answer(self, request):
        intact = self._server.answer(request)
        reply = Reply.of({"detail": "Not Found"}, 404) if self._is_off(request) else self._fault.spoil(request, intact)
        if request.path == "/submissions" and reply == intact and reply.status == 200:
            rows = json.loads(reply.body)["data"]["submissions"]
            digest = hashlib.sha256(reply.body).hexdigest()
            self._pages[digest] = {row["id"] for row in rows if row["submission_mode"] == "release"}
        date = format_datetime(self.world.now.replace(tzinfo=UTC), usegmt=True)
        return replace(reply, headers=reply.headers | {"Date": date})

    def _is_off(self, request):
        match request.path.split("/"):
            case ["", "leaderboard", scope, key, gpu]:
                stack = request.query.get("evaluation_stack_version")
                return self.world.is_off(int(key) if scope == "kernel" else None, gpu, stack)
        return False

    def _check_the_end(self):
        served = set().union(*self._served.values())
        held = {key for (key,) in self._cli.query("select submission_id from submission_history")}
        assert served and served <= held, f"served intact, but not held: {sorted(served - held)}"
        self.counts["submissions served intact, all held"] = len(served)
        views = self._cli.views()
        self._run("rebuild")
        rebuilt = self._cli.views()
        assert [name for name in views if views[name] != rebuilt[name]] == []
        self._run("verify")
