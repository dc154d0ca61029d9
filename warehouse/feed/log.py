"""Load the log of announced events into a warehouse, and restore the log from a release (a published warehouse).

Each line of the log is a batch: one job's events, such as changes of rank.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from schemas.logs import FeedBatch
from warehouse.archive.line_log import LineLog
from warehouse.cursors import stream_rows
from warehouse.loading import BulkLoader
from warehouse.releases.reader import open_copy


def add_batches(loader: BulkLoader, batches: Iterable[tuple[int, FeedBatch]]) -> None:
    """Each batch is paired with the offset of its line in the log, which becomes its batch_id."""
    for batch_id, batch in batches:
        loader.add("feed_batches", {"batch_id": batch_id, **batch.model_dump(exclude={"events"})})
        for event in batch.events:
            loader.add("feed_events", {"batch_id": batch_id, **event.model_dump()})


def batch_ids(release: Path) -> dict[str, int]:
    """Map job ids to batch ids, in the log's order. Empty for a release built before the feed existed."""
    with open_copy(release) as connection, suppress(duckdb.CatalogException):
        return dict(connection.execute("select job_id, batch_id from facts.feed_batches order by 2").fetchall())
    return {}


def mend_log(log: LineLog[FeedBatch], release: Path | None) -> None:
    """Rewrite the log from its intact lines. Damaged or lost batches that the release has go back at their offsets."""
    log.restore_newlines()
    intact = {line.job_id: (offset, line) for offset, line in log.salvage() if isinstance(line, FeedBatch)}
    published = []
    if release:
        with open_copy(release) as connection:
            for job_id, key in batch_ids(release).items():
                published.append((key, intact.pop(job_id)[1] if job_id in intact else _batch(connection, key)))
    log.rewrite([*published, *intact.values()])


def _batch(connection: DuckDBPyConnection, key: int) -> FeedBatch:
    [row] = stream_rows(connection, f"from facts.feed_batches where batch_id = {key}")
    batch = {name: value for name, value in row.items() if value is not None}
    events = stream_rows(connection, f"from facts.feed_events where batch_id = {key} order by cursor")
    return FeedBatch.model_validate({**batch, "events": list(events)})
