"""Build the dataset of a past snapshot again from the archive."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.normalize.replay import NewFacts
from pipeline.release.build import building
from schemas.errors import PipelineError
from schemas.logs import FeedBatch, JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.snapshots import Snapshot, find_snapshot
from warehouse.releases.reader import open_copy

_FORGET_LATER_JOBS = """
delete from facts.jobs where list_contains(getvariable('later_jobs'), job_id);
delete from facts.feed_batches where list_contains(getvariable('later_jobs'), job_id);
delete from facts.feed_events where batch_id not in (select batch_id from facts.feed_batches);
"""


@contextmanager
def open_snapshot(data_dir: DataDir, name: str) -> Iterator[DuckDBPyConnection]:
    """A temporary warehouse, with the jobs and the feed as they were when the snapshot was first published."""
    archive, jobs = Archive(data_dir), list(LineLog(data_dir.journal, JobRecord).undamaged())
    publisher = next((job.job_id for job in jobs if job.snapshot == name), None)
    snapshot = find_snapshot(archive.log, name)
    if snapshot is None:
        raise _missing(data_dir, name, was_published=publisher is not None)
    order = list(dict.fromkeys(job.job_id for job in jobs))
    publisher = publisher or _first_to_tell(data_dir, snapshot)
    later_jobs = order[order.index(publisher) + 1 :] if publisher in order else []

    with TemporaryDirectory(prefix="pipeline-") as folder:
        draft = Path(folder, "warehouse.duckdb")
        with closing(NewFacts(archive, Path(folder))) as facts, log.muted():
            facts.replay(snapshot.log_offset)
            with building(data_dir, facts, draft) as connection:
                connection.execute("set variable later_jobs = ?::varchar[]", [later_jobs])
                connection.execute(_FORGET_LATER_JOBS)
                # Another version may find its last news in an earlier entry.
                connection.execute("update facts.about set snapshot = ?", [name])
        with open_copy(draft) as connection:
            yield connection


def _first_to_tell(data_dir: DataDir, snapshot: Snapshot) -> str | None:
    """For a snapshot that the journal lacks: its job was killed as it ended, or was run by an older version."""
    batches = LineLog(data_dir.feed_log, FeedBatch).undamaged()
    return next((batch.job_id for batch in batches if batch.log_offset >= snapshot.log_offset), None)


def _missing(data_dir: DataDir, name: str, was_published: bool) -> PipelineError:
    if was_published:
        return PipelineError(
            f"snapshot {name} cannot be built again, since the archive has lost part of it. What a repair lost is "
            f"listed in {data_dir.damaged}; an older backup may still have all of it"
        )
    return PipelineError(
        f"the archive in {data_dir.root} has no snapshot {name}. The view ingest_runs lists this collector's own"
    )
