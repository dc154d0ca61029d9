"""Jobs that stop short of the SQL models, which take nine tenths of a small job's time."""

from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import duckdb

from pipeline.normalize.replay import NewFacts
from schemas.clock import utc_now
from warehouse.archive.layout import DataDir
from warehouse.archive.packs import Archive
from warehouse.facts import create_facts


@contextmanager
def unpublished():
    """Jobs in this process read, archive and log as ever, but build no release, and so count no rows.

    The next job outside takes up what they read, as it does after a job that was killed.
    """

    def end_job(job, _last):
        job.record.outcome, job.record.finished_at = "partial" if job.record.failures else "ok", utc_now()

    with mock.patch("pipeline.jobs.runner.prepare_release", end_job), mock.patch("pipeline.jobs.runner.mark_quiet"):
        yield


def fetch(cli, *arguments, expect=0):
    """Run one job without publishing."""
    with unpublished():
        return cli(*arguments, expect=expect)


def facts(cli, sql, *parameters):
    """Query the tables of `facts` that the archive gives, whether or not they have been published."""
    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        with closing(NewFacts(Archive(DataDir(cli.data_dir)), Path(folder), None)) as replayed:
            replayed.catch_up()
            create_facts(connection)
            replayed.loader.load_into(connection)
        return connection.execute(sql, parameters).fetchall()


def fetched_ids(cli):
    return [key for (key,) in facts(cli, "select distinct submission_id from facts.submissions order by 1")]


def assert_replays(cli):
    """A rebuild would give the reads that are published the same times, order and observations."""
    query = """with reads as (
            select * replace (rank() over (order by sequence) as sequence) from facts.reads
            where read_id in (select read_id from facts.observations)
                or read_id in (select read_id from facts.submission_observations)
        )
        select each::text from reads as each
        union all select each::text from facts.observations as each
        union all select each::text from facts.submission_observations as each
        order by all"""
    replayed, published = facts(cli, query), cli.query(query)
    assert replayed and replayed == published, set(replayed) ^ set(published)
