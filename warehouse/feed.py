"""The feed in a warehouse: its batches, the state that a build is compared with, and the events that follow."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from schemas.logs import FeedBatch, FeedEvent
from warehouse.archive.line_log import LineLog
from warehouse.cursors import stream_rows
from warehouse.facts import columns_of
from warehouse.loading import BulkLoader
from warehouse.quoting import path_literal
from warehouse.releases.reader import open_copy


def add_batches(loader: BulkLoader, batches: Iterable[tuple[int, FeedBatch]]) -> None:
    """Each batch comes with the offset of its line."""
    for batch_id, batch in batches:
        loader.add("feed_batches", {"batch_id": batch_id, **batch.model_dump(exclude={"events"})})
        for event in batch.events:
            loader.add("feed_events", {"batch_id": batch_id, **event.model_dump()})


def batch_ids(release: Path) -> dict[str, int]:
    """By job, in order. A release from before the feed has none."""
    with open_copy(release) as connection, suppress(duckdb.CatalogException):
        return dict(connection.execute("select job_id, batch_id from facts.feed_batches order by 2").fetchall())
    return {}


def mend_log(log: LineLog[FeedBatch], release: Path | None) -> None:
    """Rewrite the log with its sound lines, and with those of the others that the release has, at their offsets."""
    log.restore_newlines()
    sound = {line.job_id: (offset, line) for offset, line in log.salvage() if isinstance(line, FeedBatch)}
    published = []
    if release:
        with open_copy(release) as connection:
            for job_id, key in batch_ids(release).items():
                published.append((key, sound.pop(job_id)[1] if job_id in sound else _batch(connection, key)))
    log.rewrite([*published, *sound.values()])


def _batch(connection: DuckDBPyConnection, key: int) -> FeedBatch:
    [batch] = stream_rows(connection, f"from facts.feed_batches where batch_id = {key}")
    events = stream_rows(connection, f"from facts.feed_events where batch_id = {key} order by cursor")
    return FeedBatch.model_validate({**batch, "events": list(events)})


def has_state(release: Path) -> bool:
    """Whether a release, which another version may have built, has a state that ours can be compared with."""
    with open_copy(release) as connection, suppress(duckdb.CatalogException):
        return connection.table("core.feed_state").columns == columns_of("feed_baseline")
    return False


def load_baseline(draft: DuckDBPyConnection, release: Path) -> None:
    draft.execute(
        f"""attach {path_literal(release)} as baseline (read_only);
        insert into facts.feed_baseline by name from baseline.core.feed_state;
        detach baseline"""
    )


def take_events(draft: DuckDBPyConnection, first_cursor: int) -> list[FeedEvent]:
    """What the models made of the baseline. Cursors go on from `first_cursor`, or from the last one if it is later."""
    [(last,)] = draft.execute("select coalesce(max(cursor), 0) from facts.feed_events").fetchall()
    query = f"select {max(last, first_cursor - 1)} + position as cursor, * from core.feed_news order by position"
    events = [FeedEvent.model_validate(row) for row in stream_rows(draft, query)]
    draft.execute("truncate facts.feed_baseline; truncate core.feed_news")
    return events
