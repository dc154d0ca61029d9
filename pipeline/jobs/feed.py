"""Find a job's events for the feed, such as changes of rank, by comparing its new warehouse with the previous build.

The previous build is the warehouse whose ranks the feed has already announced. A release is a published warehouse
file. A batch is one job's events, with the offset that the job reached in the read log (the list of archived replies).

A batch is logged before its release is published, so nobody sees an event that a crash could take back. If the job
dies in between, the next job starts by building the missing release from the archive. This is called catching up.
"""

import shutil
from datetime import UTC, timedelta

from duckdb import DuckDBPyConnection

from pipeline.jobs.job import Job
from pipeline.release.catch_up import warehouse_at
from pipeline.release.fingerprint import fingerprint
from schemas.clock import utc_now
from schemas.logs import FeedBatch
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.points import Point, mark_at, published_point
from warehouse.feed.log import batch_ids
from warehouse.feed.news import EarlierBuilds, News, find_news
from warehouse.releases.lost_ends import is_own
from warehouse.releases.reader import PrivateCopy, intact_copy


class Announced:
    """What the feed has announced so far, according to the last batch in its log."""

    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir
        self._batch = LineLog(data_dir.feed_log, FeedBatch).last()
        self.point = published_point(data_dir)
        self.log_offset = self._batch.log_offset if self._batch else (self.point or Point()).reads.offset
        # If another version of pipeline made the last batch, ranks may differ although the data has not changed.
        self.is_upgrade = self._batch is None or self._batch.fingerprint != fingerprint()

    def is_contained_in(self, release: PrivateCopy) -> bool:
        """Whether the release contains everything that was announced, whichever version of pipeline built it."""
        if self._batch and self.point and (built := release.progress.point):
            return built.feed == self.point.feed
        last_job = next(reversed(batch_ids(release.path)), None)
        return last_job == (self._batch and self._batch.job_id) and is_own(self._data_dir, release)

    def keep(self, release: PrivateCopy) -> None:
        """Save a copy of a release that another version built, before catching up replaces it.

        The next batch is compared with the copy, to find the announced ranks that this version computes differently.
        """
        if not self._kept_release():
            shutil.rmtree(self._data_dir.announced, ignore_errors=True)
            if release.progress.fingerprint != fingerprint() and self._was_published_with(release):
                self._data_dir.announced.mkdir()
                shutil.copyfile(release.path, self._data_dir.announced / release.path.name)

    def previous_build(self, job: Job, at_hand: PrivateCopy | None) -> EarlierBuilds | None:
        """The builds to compare the new build with, or None if the feed begins here. `at_hand` is the last release."""
        if self.point is None or not self.log_offset:
            return None
        release = self._kept_release() or (at_hand if at_hand and self._was_published_with(at_hand) else None)
        if release and not self.is_upgrade:
            previous = release.path  # Not rebuilt: after a repair, the archive lacks reads that this release has.
        elif job.facts.has_news_from(self.log_offset):
            # Usually `at_hand` already is the previous build. `rebuild` and `repair` do not catch up, so for them it is
            # built from the archive here. If reads were lost, the read log may end before the last batch's offset.
            reads = mark_at(self._data_dir.read_log, min(self.log_offset, job.archive.log.size()))
            folder = self._data_dir.scratch / "previous"
            previous = warehouse_at(self._data_dir, self.point._replace(reads=reads), at_hand, folder)
        else:
            previous = None
        return EarlierBuilds(previous, release and release.path, self.is_upgrade)

    def next_batch(
        self, job: Job, draft: DuckDBPyConnection, previous: EarlierBuilds | None, end: Point
    ) -> FeedBatch | None:
        """The events of the draft, which is the unpublished new build. None if the last batch is still up to date."""
        # Events are numbered by a cursor. It starts from the time in milliseconds, so that it still grows after an
        # older backup is restored. If the job saw that this machine's clock is wrong, the server's time is used.
        now = utc_now() + timedelta(seconds=job.record.clock_offset_s)
        first_cursor = int(now.replace(tzinfo=UTC).timestamp() * 1000)
        news = find_news(draft, previous, first_cursor) if previous else News([], [])
        if not news.events and self.log_offset == end.reads.offset and not self.is_upgrade:
            return None
        fields = {"job_id": job.record.job_id, "seen_at": now, "log_offset": end.reads.offset}
        return FeedBatch.model_validate({**fields, "fingerprint": fingerprint(), **news._asdict()})

    def _was_published_with(self, release: PrivateCopy) -> bool:
        """Whether the release was published with the last batch, and so has exactly the ranks that were announced.

        Batches in archive format 2 do not record which code made them, so a release of any version can match them.
        """
        announced_by = self._batch and self._batch.fingerprint
        return announced_by in (None, release.progress.fingerprint) and self.is_contained_in(release)

    def _kept_release(self) -> PrivateCopy | None:
        copies = map(intact_copy, self._data_dir.announced.glob("*.duckdb"))
        return next((release for release in copies if release and self._was_published_with(release)), None)
