"""Whatever has happened to a copy, it answers as a fresh build of its archive does, or refuses and names the cause.

SEEDS=1,2,3 tries other sequences.
"""

import os
import shutil
from contextlib import ExitStack, contextmanager
from itertools import count
from random import Random
from unittest import mock

import pytest

import pipeline
from pipeline.release import build
from schemas.logs import JobRecord
from tests.support.operations import copy_of, fill, keep_only_archive, lay_archive, lay_caches, version
from tests.support.sharing import files_of
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.loading import BulkLoader

VIEWS = ("leaderboard", "standings", "submission_history", "coverage", "records", "notes", "feed", "about", "documents")
QUERIES = [*(f"from {view}" for view in VIEWS), "from built_by", "select distinct worker from facts.submissions"]


@contextmanager
def running_version(facts, models):
    """Each version leaves its own traces in the facts and in the views, so that those of another would show."""
    add, build_models = BulkLoader.add, build.build_models

    def add_with_a_trace(loader, table, row):
        add(loader, table, {**row, "worker": facts} if table == "submissions" else row)

    def build_with_a_trace(connection):
        build_models(connection)
        connection.execute(f"create view if not exists built_by as select '{models}' as models")

    with (
        version(facts, models),
        mock.patch.object(BulkLoader, "add", add_with_a_trace),
        mock.patch.object(build, "build_models", build_with_a_trace),
    ):
        yield


def answers_of(connection, data_dir):
    # A job that is killed between the swap and its last line in the journal is known as finished only to its release.
    ended = [job.job_id for job in LineLog(DataDir(data_dir).journal, JobRecord).undamaged() if job.is_published]
    queries = [*QUERIES, f"from ingest_runs where list_contains({ended}::varchar[], job_id)"]
    return [sorted(connection.execute(query).fetchall(), key=repr) for query in queries]


class Copies:
    """A collector, a stranger who collects too, and the copy that all steps happen to."""

    def __init__(self, seed, collector, upstream, versions):
        self.random, self.collector, self.upstream, self.versions = Random(seed), collector, upstream, versions
        self.numbers = count()
        self.facts, self.models = "f", "m"
        self.versions.enter_context(running_version(self.facts, self.models))
        self.collector("ingest")
        self.stranger = collector.sibling("stranger")
        self.stranger("ingest")
        self.copy = copy_of(collector, "copy")
        self.past = [self.saved(collector)]
        self.fresh = {}

    def saved(self, cli):
        return copy_of(cli, f"saved-{next(self.numbers)}").data_dir

    def submit(self):
        self.upstream.submit(self.random.randint(1, 4), self.random.randint(1, 12), speedup=self.random.uniform(1, 9))

    def tick_and_pull(self):
        for _ in range(self.random.randint(1, 2)):
            if self.random.random() < 0.8:
                self.submit()
            self.collector("ingest")
        self.past.append(self.saved(self.collector))
        lay_archive(self.collector.data_dir, self.copy)

    def refresh(self):
        before = files_of(self.copy.data_dir / "archive")
        self.copy("refresh")
        assert files_of(self.copy.data_dir / "archive") == before
        self.check_the_file()

    def local_job(self):
        self.submit()
        job = self.copy(*self.random.choice([["ingest"], ["ingest", "--full"], ["rebuild"]]), expect=None)
        if job.code:
            assert job.code == 1 and "is shorter than when the warehouse was built" in job.err, job
        else:
            self.check_the_file()
        self.past.append(self.saved(self.copy))

    def discarded_job(self):
        before = self.saved(self.copy)
        self.local_job()
        lay_archive(before, self.copy)

    def killed_job(self):
        """A kill leaves the directory as it was at one of the job's writes."""
        moments, fsync = [], os.fsync

        def save_and_sync(descriptor):
            moments.append(self.copy.data_dir.with_name(f"moment-{next(self.numbers)}"))
            shutil.copytree(self.copy.data_dir, moments[-1], symlinks=True, ignore=shutil.ignore_patterns("scratch"))
            fsync(descriptor)

        self.submit()
        with mock.patch("os.fsync", save_and_sync):
            self.copy(self.random.choice(["ingest", "ingest", "refresh"]), expect=None)
        if moments:
            shutil.rmtree(self.copy.data_dir)
            self.random.choice(moments[-10:]).rename(self.copy.data_dir)

    def older_archive(self):
        lay_archive(self.random.choice(self.past), self.copy)

    def foreign_archive(self):
        self.stranger("ingest")
        lay_archive(self.stranger.data_dir, self.copy)

    def stale_cache(self):
        lay_caches(self.random.choice([*self.past, self.stranger.data_dir]), self.copy)

    def upgrade_of_models(self):
        self.models += "m"
        self._upgrade()

    def upgrade_of_facts(self):
        self.facts += "f"
        self._upgrade()

    def _upgrade(self):
        self.versions.close()
        self.versions.enter_context(running_version(self.facts, self.models))

    def fresh_answers(self):
        key = (self.facts, self.models, *sorted(files_of(self.copy.data_dir / "archive").items()))
        if key not in self.fresh:
            fresh = copy_of(self.copy, f"fresh-{next(self.numbers)}")
            keep_only_archive(fresh)
            with pipeline.connect(fresh.data_dir) as connection:
                self.fresh[key] = answers_of(connection, fresh.data_dir)
        return self.fresh[key]

    def check_the_file(self):
        with self.copy.attached() as connection:
            assert answers_of(connection, self.copy.data_dir) == self.fresh_answers()

    def check_the_answers(self):
        with pipeline.connect(self.copy.data_dir) as connection:
            assert answers_of(connection, self.copy.data_dir) == self.fresh_answers()


STEPS = [
    *[Copies.tick_and_pull, Copies.refresh] * 3,
    *[Copies.local_job, Copies.discarded_job, Copies.killed_job] * 2,
    *[Copies.older_archive, Copies.foreign_archive, Copies.stale_cache],
    *[Copies.upgrade_of_models, Copies.upgrade_of_facts],
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1").split(","))
def test_every_step_in_a_random_order(cli, stand_in, upstream, seed):
    fill(cli, stand_in)
    with ExitStack() as versions:
        copies = Copies(int(seed), cli, upstream, versions)
        for step in copies.random.sample(STEPS, len(STEPS)):
            print(step.__name__)
            step(copies)
            copies.check_the_answers()
