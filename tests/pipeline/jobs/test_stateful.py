"""Random upstream changes, faults and jobs, with the warehouse held to a simple model of what was last read."""

import shutil
from copy import deepcopy
from datetime import datetime, timedelta
from itertools import count
from random import Random
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from schemas.clock import utc_now
from tests.support.cli import Cli
from tests.support.operations import fill
from tests.support.saved import page, save

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_builds", "no_backoff")]

KERNELS = (1, 2, 3)
FIELDS = ("status", "sol_score", "latency_ms", "is_disqualified")
GLITCHES = [Reply(503), Reply(reset=True), Reply(body=b"<html>"), Reply(body=b'{"data": {"subm')]


class Leaderboard(RuleBasedStateMachine):
    """Each step changes upstream in several ways and then runs one job, since jobs are the slow part."""

    def __init__(self, tmp_path_factory):
        super().__init__()
        self.upstream = generate(seed=5, kernels=len(KERNELS), users=6, submissions=170)
        self.server = StandIn(self.upstream)
        self.serving = self.server.serving()
        self.folder = tmp_path_factory.mktemp("machine")
        self.cli = Cli(self.folder / "data", {"PIPELINE_BASE_URL": self.serving.__enter__()})
        self.clock = (datetime(2026, 11, 21) + timedelta(minutes=minute) for minute in count())
        self.removed = []
        # The model: every state in which a row, a bound or a name has been read, and each kernel's last boards.
        self.versions, self.kernel_of, self.bounds, self.boards = {}, {}, {}, {}
        fill(self.cli, self.server)
        self.check(KERNELS)

    def teardown(self):
        self.serving.__exit__(None, None, None)
        try:
            before = self.cli.views()
            self.cli("rebuild")
            assert self.cli.views() == before
        finally:
            shutil.rmtree(self.folder)

    @rule(random=st.integers(), command=st.sampled_from([("ingest", "--full"), ("backfill",)]), is_flaky=st.booleans())
    def read_everything(self, random, command, is_flaky):
        random = Random(random)
        self.rewrite_the_past(random)
        glitched = set()

        def glitch_once(request):
            if (target := (request.path, str(request.query))) not in glitched and random.random() < 0.2:
                glitched.add(target)
                return random.choice(GLITCHES)
            return None

        self.server.intercept = glitch_once if is_flaky else None
        self.run_and_check(KERNELS, *command)

    @rule(random=st.integers(), broken=st.sampled_from(KERNELS))
    def read_all_but_a_failing_kernel_and_then_retry_it(self, random, broken):
        self.rewrite_the_past(Random(random))
        self.server.intercept = lambda request: Reply(404) if request.path == f"/kernels/{broken}" else None
        self.run_and_check([kernel for kernel in KERNELS if kernel != broken], "ingest", "--full", expect=3)
        self.run_and_check([broken], "ingest")

    @rule(kernel=st.sampled_from(KERNELS), user=st.integers(1, 9), rows=st.sampled_from([1, 3, 60]))
    def tick_after_new_rows(self, kernel, user, rows):
        for index in range(rows):
            self.upstream.submit(kernel, user, next(self.clock), speedup=1 + (index * 7 + user) % 20 / 10)
        self.run_and_check([kernel], "ingest")

    @rule(random=st.integers())
    def fail_to_publish_and_then_tick(self, random):
        self.rewrite_the_past(Random(random))
        self.upstream.submit(1, 1, next(self.clock))
        before = self.cli.views()
        with mock.patch("warehouse.releases.publishing.prepare", side_effect=OSError(28, "No space left on device")):
            self.cli("ingest", "--full", expect=1)
        assert self.cli.views() == before
        self.run_and_check(KERNELS, "ingest")

    @rule(kernel=st.sampled_from(KERNELS))
    def load_a_copy_of_the_listing(self, kernel):
        """Dated or not, rows that the warehouse has always known in this one state add no version."""
        rows = [row for row in self.upstream.rows[kernel] if len(self.versions.get(row["id"], ())) == 1]
        self.run_and_check([], "load", save(self.folder / "page.json", page(rows)))

    @rule(random=st.integers(), kernel=st.sampled_from(KERNELS))
    def load_bounds_as_of_a_moment_between_two_reads(self, random, kernel):
        """The live read after that moment was a repeat when it was made, and now brings the live bound back."""
        random, moment = Random(random), utc_now()
        self.run_and_check(KERNELS, "ingest", "--full")
        saved = deepcopy(self.upstream.kernels[kernel])
        index = random.randrange(len(saved["workloads"]))
        saved["workloads"][index]["sol_ms"] *= random.uniform(0.1, 0.9)
        history = self.bounds[saved["name"], index]
        history += [saved["workloads"][index]["sol_ms"], history[-1]]
        self.run_and_check([], "load", save(self.folder / "kernel.json", saved), "--as-of", moment)

    @rule(kernel=st.sampled_from(KERNELS), score=st.integers(1, 999))
    def load_a_row_as_of_now_and_read_it_again(self, kernel, score):
        row = next(row for row in self.listed(kernel) if row["status"] == "FAILED" or not row["is_correct"])
        saved = row | {"sol_score": score / 1000 + 1e-6}
        self.versions[row["id"]].append((*(saved[field] for field in FIELDS), False))
        self.run_and_check([], "load", save(self.folder / "row.json", saved), "--as-of", utc_now())
        self.run_and_check([kernel], "ingest", "--full", "--kernel", kernel)

    def rewrite_the_past(self, random):
        upstream = self.upstream
        for change in random.choices(range(9), k=6):
            kernel = random.choice(KERNELS)
            row = random.choice(upstream.rows[kernel])
            if change == 0:
                upstream.disqualify(row, next(self.clock))
            elif change == 1:
                upstream.rename(row["user_id"], f"synthetic-{random.randrange(10**6)}")
            elif change == 2:
                upstream.submit(kernel, random.randint(1, 9), datetime(2026, 8, 1) + timedelta(random.random()))
            elif change == 3:
                random.choice(upstream.kernels[kernel]["workloads"])["sol_ms"] *= 0.9
            elif change == 4 and row["sol_score"]:
                row["sol_score"] = round(random.random(), 6)
            elif change == 5 and row is not min(self.listed(kernel), key=lambda row: row["submitted_at"]):
                upstream.rows[kernel].remove(row)
                self.removed.append(row)
            elif change == 6 and self.removed:
                row = self.removed.pop()
                upstream.rows[row["kernel_id"]].append(row | {"username": upstream.username(row["user_id"])})
            elif change == 7:
                upstream.submit(kernel, random.randint(1, 9), next(self.clock), status="RUNNING")
            elif change == 8:
                row["submission_mode"] = "release"

    def listed(self, kernel):
        return [row for row in self.upstream.rows[kernel] if row["submission_mode"] == "release"]

    def run_and_check(self, kernels_read, *command, expect=0):
        self.cli(*command, expect=expect)
        self.server.intercept = None
        self.check(kernels_read, has_every_name=expect == 0)

    def check(self, kernels_read, has_every_name=True):
        for kernel in kernels_read:
            self.read_into_model(kernel)

        history = self.cli.query(
            """select submission_id, list((status, published_sol_score, latency_ms, is_disqualified, is_withdrawn)
            order by version) from submission_history group by all"""
        )
        assert dict(history) == self.versions
        bounds = "select definition, case_index, list(sol_ms order by valid_from) from case_history group by all"
        assert {(name, index): own for name, index, own in self.cli.query(bounds)} == self.bounds
        boards = sorted(row for board in self.boards.values() for row in board)
        for view in ("leaderboard", "leaderboard_as_of('2100-01-01')"):
            assert (
                sorted(self.cli.query(f"select definition, stack_version, rank, submission_id from {view}")) == boards
            )
        if has_every_name:
            names = self.cli.query("select distinct user_id, username from leaderboard")
            assert names == [(user, self.upstream.username(user)) for user, _ in names]

    def read_into_model(self, kernel):
        def note(history, state):
            if history[-1:] != [state]:
                history.append(state)

        listed = {row["id"]: row for row in self.listed(kernel)}
        for key, row in listed.items():
            self.kernel_of[key] = kernel
            note(self.versions.setdefault(key, []), (*(row[field] for field in FIELDS), False))
        for key, history in self.versions.items():
            if self.kernel_of[key] == kernel and key not in listed:
                note(history, (*history[-1][:-1], True))
        definition = self.upstream.kernels[kernel]
        for index, case in enumerate(definition["workloads"]):
            note(self.bounds.setdefault((definition["name"], index), []), case["sol_ms"])
        self.boards[kernel] = [
            (definition["name"], stack, row["rank"], row["submission_id"])
            for stack in ("v1.0", "v1.1")
            for row in self.upstream.ranking(kernel, "B200", stack)
        ]


@pytest.mark.parametrize("number", [1, 2])
def test_the_warehouse_follows_the_model_and_rebuilds_to_the_same_rows(tmp_path_factory, number):
    quick = settings(
        max_examples=2,
        stateful_step_count=6,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: Leaderboard(tmp_path_factory)), settings=quick)


def test_dated_files_among_other_jobs(tmp_path_factory):
    """So short a random run may draw neither rule."""
    machine = Leaderboard(tmp_path_factory)
    try:
        machine.load_bounds_as_of_a_moment_between_two_reads(random=1, kernel=2)
        machine.load_a_row_as_of_now_and_read_it_again(kernel=2, score=5)
        machine.fail_to_publish_and_then_tick(random=2)
    finally:
        machine.teardown()
