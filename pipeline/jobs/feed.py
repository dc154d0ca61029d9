"""A job's part in the feed: find what has been accounted for, and log what the new release adds to that.

A batch is logged before its release is published, so nobody sees an event that a crash could take back. If the release
then never comes, the next job takes over the batch, and compares with the archive as it was for that batch.
"""

from datetime import UTC, timedelta
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.normalize.replay import NewFacts
from pipeline.release.build import build_from_archive
from pipeline.release.fingerprint import fingerprint
from schemas.clock import utc_now
from schemas.logs import FeedBatch, JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.read_log import read_log_size
from warehouse.feed.log import add_batches, batch_ids, mend_log
from warehouse.feed.news import News, Told, find_news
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
        self._told_by = last.progress.fingerprint if last else None
        for _, batch in self._log.read(self.unpublished_from):
            self._told_until, self._told_by = batch.log_offset, batch.fingerprint

    @property
    def has_unpublished(self) -> bool:
        return self.unpublished_from < self._log.size()

    @property
    def is_ahead_of_reads(self) -> bool:
        """Whether it has told of reads that the archive lacks, as after a restore."""
        return self._told_until > read_log_size(self._data_dir)

    def told(self, facts: NewFacts) -> Told | None:
        """What the next build is compared with, which may take a build of its own. None if the feed begins now."""
        if not self._told_until:
            return None
        is_upgrade = self._told_by != fingerprint()
        release = self._last.path if self._last and not self.has_unpublished else None
        if release and not is_upgrade:
            return Told(release, release, is_upgrade)
        if not facts.has_news_from(self._told_until):
            return Told(None, release, is_upgrade)
        folder = self._data_dir.scratch / "baseline"
        folder.mkdir()
        return Told(build_from_archive(self._data_dir, folder, until=self._told_until), release, is_upgrade)

    def add_news(self, draft: DuckDBPyConnection, loader: BulkLoader, job: JobRecord, told: Told | None) -> int:
        """Number the draft's events and give them to the loader; returns how many there are."""
        # Cursors follow the time, so that they still grow after an older backup is restored. If the job saw that this
        # machine's clock is wrong, that is the server's time.
        now = utc_now() + timedelta(seconds=job.clock_offset_s)
        news = find_news(draft, told, int(now.replace(tzinfo=UTC).timestamp() * 1000)) if told else News([], [])
        log_offset = read_log_size(self._data_dir)
        if news.events or self._told_until != log_offset or self._told_by != fingerprint():
            self._batch = FeedBatch(
                job_id=job.job_id, seen_at=now, log_offset=log_offset, fingerprint=fingerprint(), **news._asdict()
            )
            add_batches(loader, [(self._log.size(), self._batch)])
        return len(news.events)

    def commit(self) -> None:
        if self._batch:
            self._log.append(self._batch)

    def _end_of_published(self, release: Path) -> int:
        published, size = batch_ids(release), self._log.size()
        if held := [(job_id, key) for job_id, key in published.items() if key < size]:
            job_id, key = held[-1]
            _, batch = next(self._log.scan(key), (key, None))
            if batch is None or batch.job_id != job_id:
                self.follows_release = False
                return 0
        if len(held) < len(published):
            log.warning(f"{self._log.path} lacked events that were published, and got them back from the release")
            mend_log(self._log, release)
        return self._log.end_of(max(published.values())) if published else 0
