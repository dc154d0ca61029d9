"""Turn new facts into a finished draft: load them, hash the new runs, and build the SQL models."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.normalize.digests import add_digests
from pipeline.normalize.replay import NewFacts
from pipeline.release.fingerprint import fingerprint
from schemas.logs import FeedBatch, JobRecord
from schemas.version import __version__
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.read_log import read_log_size
from warehouse.facts import Progress, columns_of
from warehouse.feed.log import add_batches
from warehouse.loading import BulkLoader
from warehouse.models import build_models
from warehouse.releases.draft import open_draft


@contextmanager
def building(data_dir: DataDir, facts: NewFacts, draft: Path, feed_from: int = 0) -> Iterator[DuckDBPyConnection]:
    """Yields the draft with its models built. Whatever the body gives the loader is loaded last.

    The draft lacks the feed's log from the offset `feed_from` on.
    """
    journal = LineLog(data_dir.journal, JobRecord)
    progress = Progress(read_log_size(data_dir) if facts.until is None else facts.until, journal.size(), fingerprint())
    facts.stop_adding()
    snapshot = facts.snapshot
    loader, base = facts.loader, facts.base
    for job in journal.undamaged(base.progress.journal_offset if base else 0):
        add_job(loader, job)
    add_batches(loader, LineLog(data_dir.feed_log, FeedBatch).read(feed_from))
    loader.add("progress", progress._asdict())
    loader.add("timeline", {"latest_at": facts.latest_at})
    loader.add("about", {"snapshot": snapshot.name, "log_offset": snapshot.log_offset, "version": __version__})
    with open_draft(draft, base.path if base else None, keep_views=True) as connection:
        connection.execute("delete from facts.progress; delete from facts.timeline; delete from facts.about")
        loader.load_into(connection)
        add_digests(connection, loader)
        build_models(connection)
        yield connection
        loader.load_into(connection)


def add_job(loader: BulkLoader, job: JobRecord) -> None:
    """The rest of a journal's line is for `status`."""
    loader.add("jobs", job.model_dump(include=set(columns_of("jobs"))))


def build_from_archive(data_dir: DataDir, folder: Path, until: int | None = None) -> Path:
    """A warehouse in `folder`, of the read log up to the offset `until`. Nothing in the data directory is written."""
    draft = folder / "warehouse.duckdb"
    with closing(NewFacts(Archive(data_dir), folder)) as facts, log.muted():
        facts.replay(until)
        with building(data_dir, facts, draft):
            return draft
