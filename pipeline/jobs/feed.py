"""A job's part in the feed: find what has been accounted for, and log what the new release adds to that.

A batch is logged before its release is published, so nobody sees an event that a crash could take back. If the release
then never comes, the next job takes over the batch, and compares with the archive as it was for that batch.
"""

from datetime import UTC
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.release.build import build_from_archive
from schemas.clock import utc_now
from schemas.logs import FeedBatch
from warehouse import feed
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.read_log import read_log_size
from warehouse.loading import BulkLoader
from warehouse.releases.reader import PrivateCopy


class FeedWriter:
    def __init__(self, data_dir: DataDir, last: PrivateCopy | None) -> None:
        self._data_dir = data_dir
        self._last = last
        self._log = LineLog(data_dir.feed_log, FeedBatch)
        self._batch: FeedBatch | None = None
        self._log.restore_newlines()
        self.follows_release = True  # If not, the last release was built from some other log, and is no base.
        self.unpublished_from = self._end_of_published(last.path) if last else 0
        self._told_until = last.progress.log_offset if last else 0  # An offset in the read log.
        for _, batch in self._log.read(self.unpublished_from):
            self._told_until = batch.log_offset

    @property
    def has_unpublished(self) -> bool:
        return self.unpublished_from < self._log.size()

    def published_baseline(self) -> Path | None:
        """The last release, if it holds just what the feed has accounted for."""
        if self._last and not self.has_unpublished and feed.has_state(self._last.path):
            return self._last.path
        return None

    def build_baseline(self) -> Path | None:
        """A new warehouse of just what the feed has accounted for; None if there is nothing to compare."""
        if not 0 < self._told_until < read_log_size(self._data_dir):
            return None
        folder = self._data_dir.scratch / "baseline"
        folder.mkdir()
        return build_from_archive(self._data_dir, folder, until=self._told_until)

    def add_news(self, draft: DuckDBPyConnection, loader: BulkLoader, job_id: str) -> int:
        """Number the draft's events and give them to the loader; returns how many there are."""
        now = utc_now()
        # Cursors follow the clock, so that they still grow after an older backup is restored.
        events = feed.take_events(draft, first_cursor=int(now.replace(tzinfo=UTC).timestamp() * 1000))
        if events or self._told_until != read_log_size(self._data_dir) or not self._log.size():
            self._batch = FeedBatch(job_id=job_id, seen_at=now, log_offset=read_log_size(self._data_dir), events=events)
            feed.add_batches(loader, [(self._log.size(), self._batch)])
        return len(events)

    def commit(self) -> None:
        if self._batch:
            self._log.append(self._batch)

    def _end_of_published(self, release: Path) -> int:
        published, size = feed.batch_ids(release), self._log.size()
        if held := [(job_id, key) for job_id, key in published.items() if key < size]:
            job_id, key = held[-1]
            _, batch = next(self._log.scan(key), (key, None))
            if batch is None or batch.job_id != job_id:
                self.follows_release = False
                return 0
        if len(held) < len(published):
            log.warning(f"{self._log.path} lacked events that were published, and got them back from the release")
            feed.mend_log(self._log, release)
        return self._log.end_of(max(published.values())) if published else 0
