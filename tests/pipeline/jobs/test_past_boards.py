"""Random listings, gaps, dated files and merges, with every past board held to what really happened."""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from schemas.clock import utc_now
from tests.support.cli import Cli
from tests.support.fetching import fetch
from tests.support.saved import reply, save

LIMITS = {
    "whole": {},
    "window": {"window": 50},
    "cap": {"cap": 50},
    "true total": {"cap": 50, "has_true_total": True},
}
STACKS = ("v1.0", "v1.1")
INSTANT = timedelta(microseconds=1)


@dataclass(order=True)
class Truth:
    """Every row, listed or not, at one moment."""

    at: datetime = datetime.min
    rows: list = field(default_factory=list, compare=False)

    def boards(self, moment):
        stamp, boards = moment.isoformat(timespec="microseconds"), {}
        for row in sorted(self.rows, key=lambda row: (row["sol_score"] or 0, row["submitted_at"]), reverse=True):
            is_ranked = row["submission_mode"] == "release" and row["is_correct"]
            if is_ranked and row["submitted_at"] <= stamp < (row["disqualified_at"] or "never"):
                board = boards.setdefault((row["kernel_name"], row["evaluation_stack_version"]), {})
                board.setdefault(row["user_id"], row["sol_score"])
        return {group: list(board.items()) for group, board in boards.items()}

    def moments(self, random):
        """Some of the moments at which a board may have changed, and those just before."""
        stamps = sorted({row[name] for row in self.rows for name in ("submitted_at", "disqualified_at")} - {None})
        ended = [row["disqualified_at"] for row in self.rows if row["disqualified_at"]]
        chosen = map(datetime.fromisoformat, {*random.sample(stamps, 12), *stamps[-3:], *ended})
        return [moment - random.choice([0, 0, 1]) * INSTANT for moment in sorted(chosen)]


@dataclass
class Collector:
    cli: Cli
    truth: Truth = field(default_factory=Truth)  # At its newest read: of later changes it can know nothing.


class World:
    def __init__(self, seed, limit, folder):
        self.random, self.limit, self.folder = Random(seed), limit, folder
        self.upstream = generate(seed=seed, kernels=2, users=6, submissions=150)
        vars(self.upstream).update(LIMITS[limit])
        self.users = list(range(1, 13))
        self.in_flight, self.files, self.checked = [], [], {True: 0, False: 0}

    def truth(self):
        return Truth(utc_now(), deepcopy(list(self.upstream.all_rows())))

    def move_on(self):
        """Results arrive, sometimes more than a page of them, and leaders are disqualified."""
        random, upstream = self.random, self.upstream
        while self.in_flight:
            row, finished = self.in_flight.pop()
            row |= finished
        for kernel in upstream.kernels:
            for _ in range(random.choice([0, 2, 6, 60])):
                row = upstream.submit(kernel, random.choice(self.users), speedup=random.uniform(0.8, 2.5))
                if random.random() < 0.1:
                    self.in_flight.append((row, dict(row)))
                    row |= {"status": "RUNNING", "is_correct": None, "sol_score": None, "latency_ms": None}
            if random.random() < 0.4 and len(self.users) > 3:
                entry = random.choice(upstream.ranking(kernel, "B200", random.choice(STACKS))[:3])
                upstream.disqualify(next(row for row in upstream.rows[kernel] if row["id"] == entry["submission_id"]))
                # Nothing could show that an unlisted entry was disqualified, if its user beat it before the next read.
                self.users = [user for user in self.users if user != entry["user_id"]]
                self.in_flight = [pair for pair in self.in_flight if pair[0]["user_id"] != entry["user_id"]]
        if random.random() < 0.6:
            self.save_files()

    def save_files(self):
        folder = self.folder / f"files-{self.upstream.last_id}-{len(self.files)}"
        for kernel in self.upstream.kernels:
            for stack in STACKS:
                board = reply(self.upstream, f"/leaderboard/kernel/{kernel}/B200", evaluation_stack_version=stack)
                save(folder / f"board-{kernel}-{stack}.json", board)
            if self.random.random() < 0.5:
                save(folder / f"page-{kernel}.json", reply(self.upstream, "/submissions", kernel_id=kernel, limit=50))
        self.files.append((folder, self.truth()))

    def tick(self, collector, _other):
        self.read(collector, "ingest", *self.random.choice([[], ["--full"]]))

    def backfill(self, collector, _other):
        self.read(collector, "backfill")
        if self.limit != "window":
            moments = collector.truth.moments(self.random)
            past_boards = [f"leaderboard_as_of('{moment}')" for moment in moments]
            assert self.incomplete(collector, [*past_boards, "records"]) == []

    def backfill_some_days(self, collector, _other):
        since, until = sorted(self.random.sample(["2026-03-01", "2026-06-15", "2026-08-31", "2026-11-30"], 2))
        self.read(collector, "backfill", "--since", since, "--until", until)

    def load_dated_files(self, collector, _other):
        if not self.files:
            self.save_files()
        folder, truth = self.random.choice(self.files)
        collector.cli("load", folder, "--as-of", truth.at)
        collector.truth = max(collector.truth, truth)

    def read(self, collector, *command):
        collector.cli(*command)
        collector.truth = self.truth()
        present = ["leaderboard", "standings", f"leaderboard_as_of('{collector.truth.at}')"]
        assert self.incomplete(collector, present) == [], f"the present is known after {command}"

    def incomplete(self, collector, views):
        """The views that have a row which is not complete."""
        query = "select coalesce(bool_and(is_complete), true) from {}"
        with collector.cli.attached() as connection:
            return [view for view in views if connection.execute(query.format(view)).fetchall() != [(True,)]]

    def check(self, collector):
        query = """select definition, stack_version, bool_and(is_complete),
            list((user_id, published_sol_score) order by rank) from leaderboard_as_of(?) group by all"""
        # An empty board has no row to carry the flag.
        certain = """select definition, stack_version from core.doubts where is_complete(doubts, $1, $1)"""
        with collector.cli.attached() as connection:
            for moment in [*collector.truth.moments(self.random), collector.truth.at]:
                rows = connection.execute(query, [moment]).fetchall()
                ours, truth = {row[:2]: row[3] for row in rows}, collector.truth.boards(moment)
                claimed = set(connection.execute(certain, [moment]).fetchall())
                assert {row[:2] for row in rows if row[2]} == claimed & ours.keys()
                for group in claimed:
                    assert ours.get(group) == truth.get(group), (group, moment)
                for group in truth:
                    self.checked[group in claimed] += 1


STEPS = [World.tick, World.tick, World.backfill, World.backfill_some_days, World.load_dated_files]


def run(seed, limit, folder):
    world = World(seed, limit, folder)
    with StandIn(world.upstream).serving() as url:
        collectors = [Collector(Cli(folder / name, {"PIPELINE_BASE_URL": url})) for name in ("ours", "theirs")]
        for step in world.random.sample(STEPS, len(STEPS)):
            world.move_on()
            collector, other = collectors if world.random.random() < 0.8 else collectors[::-1]
            step(world, collector, other)
            world.check(collector)
    return world.checked


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.slow
@pytest.mark.parametrize(("seed", "limit"), list(enumerate(LIMITS)))
def test_a_board_that_is_called_complete_is_exactly_right(seed, limit, tmp_path):
    checked = run(seed, limit, tmp_path)
    assert checked[True] and (checked[False] or limit != "window")


def test_an_unlisted_disqualification_outlasts_a_better_result_by_its_user(cli, stand_in, upstream):
    upstream.window = 50
    cheats = [upstream.submit(1, 99, speedup=speedup) for speedup in (5, 6)]
    fetch(cli, "ingest")
    for _ in range(50):
        upstream.submit(1, 1, speedup=0.5)
    for row in cheats:
        upstream.disqualify(row)
    cli("ingest", "--full")
    between = utc_now()
    upstream.submit(1, 99, speedup=7)
    cli("ingest")

    assert cli.value(f"select count(*) from leaderboard_as_of('{between}') where user_id = 99") == 0
    assert cli.value("select rank from leaderboard where user_id = 99") == 1
    withdrawn = cli.query("select submission_id from changes where kind = 'withdrawal' order by 1")
    assert withdrawn == [(row["id"],) for row in cheats]
