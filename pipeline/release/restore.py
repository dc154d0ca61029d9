"""Build the release that was last published again, for a machine that has only the archive or an older release."""

from contextlib import closing
from pathlib import Path

from pipeline import log
from pipeline.normalize.replay import NewFacts
from pipeline.release.build import build_from_archive, building
from pipeline.release.fingerprint import fingerprint
from schemas.logs import FeedBatch
from warehouse.archive.journal import has_published, publishers
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.read_log import check_read_log, read_log_size
from warehouse.feed.log import batch_ids
from warehouse.releases.reader import NoWarehouseError, PrivateCopy


def published_until(data_dir: DataDir) -> int:
    """How much of the read log the last release held. Each release logs that in the feed, from format 2 on."""
    if batch := LineLog(data_dir.feed_log, FeedBatch).last():
        return batch.log_offset
    return read_log_size(data_dir) if has_published(data_dir) else 0


def build_published(data_dir: DataDir, folder: Path, older: PrivateCopy | None) -> Path:
    """A warehouse in `folder`. Nothing in the data directory is written. An `older` release only saves time."""
    if any(Archive(data_dir).log.files_with_crlf()):  # Only a job can give the lines their offsets back.
        raise NoWarehouseError(data_dir)
    until = published_until(data_dir)
    check_read_log(data_dir, until)
    if older and (feed_from := _feed_after(data_dir, older)) is not None and older.progress.log_offset <= until:
        with closing(NewFacts(Archive(data_dir), folder, older)) as facts, log.muted():
            facts.catch_up(until=until)
            if facts.is_in_order:
                with building(data_dir, facts, draft := folder / "warehouse.duckdb", feed_from):
                    return draft
    return build_from_archive(data_dir, folder, until)


def _feed_after(data_dir: DataDir, older: PrivateCopy) -> int | None:
    """Where the feed's log goes on after a release; None unless this archive and this code would build it again."""
    was_mended = not {"repair", "rebuild"}.isdisjoint(publishers(data_dir, older.progress.journal_offset))
    if was_mended or older.progress.fingerprint != fingerprint():
        return None
    job_id, offset = max(batch_ids(older.path).items(), key=lambda batch: batch[1], default=(None, 0))
    feed = LineLog(data_dir.feed_log, FeedBatch)
    _, batch = next(feed.scan(offset), (offset, None))
    return feed.end_of(offset) if batch and batch.job_id == job_id else None
