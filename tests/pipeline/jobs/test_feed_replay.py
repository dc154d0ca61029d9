"""A poller that applies the feed to the first boards has the current ones, whatever happens to the jobs."""

import signal
from datetime import timedelta
from random import Random

import pytest

from pipeline.demo.synthetic import generate
from schemas.clock import utc_now
from tests.support.operations import assert_mirrors, later, signalled

SEED = 1
USERS = range(1, 25)
KILLS = {
    "while reading": ("open", r"reads/.*\.jsonl a", 1),
    "before the events are logged": ("open", r"feed/.*\.zst a", 1),
    "between the log and the swap": ("os.rename", r"warehouse\.link", 1),
    "after the swap": ("os.remove", r"/private/.*duckdb", 1),
}
KEY = ("definition", "collection", "gpu", "stack_version", "user_id")


@pytest.fixture
def upstream():
    upstream = generate(seed=SEED, kernels=2, users=len(USERS), submissions=200)
    upstream.window = 50
    return upstream


class Poller:
    def __init__(self, cli):
        self._cli = cli
        self.ranks = self._published()
        self.events = []

    def poll(self):
        after = self.events[-1]["cursor"] if self.events else 0
        for event in self._cli("feed", "--after", after, "--format", "json").rows:
            self.events.append(event)
            if event["kind"] == "rank_changed":
                key = tuple(event[name] for name in KEY)
                # An event that came twice would start from a rank that the user no longer has.
                assert self.ranks.pop(key, None) == event["previous_rank"] != event["rank"], event
                if event["rank"]:
                    self.ranks[key] = event["rank"]
        assert self.ranks == self._published()

    def _published(self):
        """By a command, like the feed: a job that was killed just before the swap has published only in the archive."""
        query = """select definition, definitions.collection, gpu, stack_version, user_id, rank
            from leaderboard inner join definitions using (definition)
            union all
            select null, collection, gpu, stack_version, user_id, rank from standings where rank is not null"""
        return {tuple(map(row.get, KEY)): row["rank"] for row in self._cli("sql", query, "--format", "json").rows}


def stir(upstream, random):
    """A late result, a disqualification and a rescore; the last two may hit rows that are no longer listed."""

    def ranked_row():
        kernel_id = random.choice(list(upstream.kernels))
        entry = random.choice(upstream.ranking(kernel_id, "B200", "v1.1"))
        return next(row for row in upstream.rows[kernel_id] if row["id"] == entry["submission_id"])

    submitted_at = utc_now() - random.choice([timedelta(hours=5), timedelta(days=150)])
    upstream.submit(
        random.choice(list(upstream.kernels)), random.choice(USERS), submitted_at, speedup=random.uniform(1, 3)
    )
    upstream.disqualify(ranked_row())
    rescored = ranked_row()
    rescored["sol_score"] = round(min(1, rescored["sol_score"] * random.uniform(0.7, 1.3)), 6)


@pytest.mark.slow
def test_replaying_the_feed_gives_the_current_boards(cli, stand_in, upstream):
    random = Random(SEED)
    cli("ingest")
    assert cli.value("select count(*) from submissions") == 2 * upstream.window
    poller = Poller(cli)
    poller.poll()
    assert poller.events == []

    for mishap in random.sample([*KILLS, "rebuild", "flood"], k=len(KILLS) + 2):
        stir(upstream, random)
        if mishap in KILLS:
            assert signalled(cli, signal.SIGKILL, KILLS[mishap], "--full").returncode == -signal.SIGKILL, mishap
            poller.poll()
            stir(upstream, random)
        elif mishap == "flood":
            for _ in range(upstream.window + 10):
                upstream.submit(1, random.choice(USERS), speedup=random.uniform(0.5, 2))
        cli(*(["rebuild"] if mishap == "rebuild" else ["ingest", "--full"]))
        poller.poll()
    cli("ingest", "--full")
    with later(days=2):  # A board that has lost an unlisted entrant is accepted after a day.
        cli("ingest", "--full")
    poller.poll()
    assert_mirrors(cli, upstream)

    cli("rebuild")
    cli("verify")
    assert cli("feed", "--format", "json").rows == poller.events
    assert {event["cause"] for event in poller.events} >= {"new_result", "disqualification", "rescore"}
    assert any((event["previous_rank"] or 0) > 10 for event in poller.events)
    others = [{**event, "cursor": 0, "seen_at": 0, "job_id": 0} for event in poller.events if event["rank"] is None]
    others = [tuple(event.values()) for event in others if event["kind"] != "rank_changed"]
    assert len(set(others)) == len(others) > 0
