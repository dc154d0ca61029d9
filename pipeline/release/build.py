"""Build a draft (an unpublished warehouse file): load the parsed rows, hash new results, and run the SQL models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline.normalize.digests import add_digests
from pipeline.normalize.replay import NewFacts
from pipeline.release.fingerprint import fingerprint
from schemas.logs import FeedBatch, JobRecord
from schemas.version import __version__
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.points import Point
from warehouse.facts import columns_of, write_progress
from warehouse.feed.log import add_batches
from warehouse.loading import BulkLoader
from warehouse.models import build_models
from warehouse.releases.draft import open_draft


@contextmanager
def building(data_dir: DataDir, point: Point, facts: NewFacts, draft: Path) -> Iterator[DuckDBPyConnection]:
    """Yield the draft with its models built.

    The draft covers the archive's logs (of reads, jobs and announced events) up to `point`. `facts` has the rows parsed
    from the reads; the other two logs are added here. Rows added to `facts.loader` in the `with` block load at its end.
    """
    facts.stop_adding()
    loader, base, snapshot = facts.loader, facts.base, facts.snapshot
    start = (base and base.progress.point) or Point()
    for _, job in LineLog(data_dir.journal, JobRecord).scan(start.journal.offset, point.journal.offset):
        if job:  # A damaged line costs only the record of that job.
            add_job(loader, job)
    add_batches(loader, LineLog(data_dir.feed_log, FeedBatch).read(start.feed.offset, point.feed.offset))
    loader.add("last_applied", {"latest_at": facts.latest_at})
    loader.add("about", {"snapshot": snapshot.name, "log_offset": snapshot.log_offset, "version": __version__})
    has_same_models = base is not None and base.progress.fingerprint == fingerprint()
    with open_draft(draft, base.path if base else None, keep_views=has_same_models) as connection:
        connection.execute("delete from facts.last_applied; delete from facts.about")
        write_progress(connection, point, fingerprint())
        loader.load_into(connection)
        add_digests(connection, loader)
        build_models(connection)
        yield connection
        loader.load_into(connection)


def add_job(loader: BulkLoader, job: JobRecord) -> None:
    """Add a row to facts.jobs. The record's other fields stay in the journal, where `status` reads them."""
    loader.add("jobs", job.model_dump(include=set(columns_of("jobs"))))
