"""Build and publish releases, the finished warehouse files that analysts open.

`catch_up` publishes what earlier jobs archived, if this machine lacks that release. `prepare_release` and `publish` add
the work of the current job, and its batch of events (such as changes of rank) for the feed of leaderboard news.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.jobs.feed import Announced
from pipeline.jobs.job import Job
from pipeline.release.build import add_job, building
from pipeline.release.catch_up import warehouse_at
from pipeline.release.fingerprint import fingerprint, has_same_facts
from schemas.clock import utc_now
from schemas.logs import FeedBatch, JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog, encode
from warehouse.archive.points import Mark, end_of, end_point, published_point
from warehouse.archive.read_log import read_log_size
from warehouse.durable import replace_file
from warehouse.facts import write_progress
from warehouse.feed.log import add_batches
from warehouse.releases import publishing
from warehouse.releases.reader import DamagedWarehouseError, PrivateCopy, intact_copy, open_copy


class Prepared(NamedTuple):
    """A finished release file that warehouse.duckdb does not point to yet, and the feed events to publish with it."""

    name: str
    batch: FeedBatch | None = None


class Counts(NamedTuple):
    submissions: int = 0
    versions: int = 0
    quarantined: int = 0


def release_at_hand(data_dir: DataDir) -> PrivateCopy | None:
    path = data_dir.private_copy()
    release = intact_copy(path)
    if path and not release:
        log.warning(f"{path} is damaged, so the warehouse is built anew from the archive")
    return release


def catch_up(data_dir: DataDir, at_hand: PrivateCopy | None) -> PrivateCopy | None:
    """Bring warehouse.duckdb up to the last job that published, as this version of pipeline would build it.

    Returns the copy of the release that only `pipeline` opens, or None if no job has published yet.
    """
    if (point := published_point(data_dir)) is None:
        return None
    path = warehouse_at(data_dir, point, at_hand, data_dir.scratch / "caught-up")
    if at_hand and path == at_hand.path:
        if publishing.is_published_intact(data_dir):
            return at_hand
        path = Path(shutil.copyfile(path, data_dir.scratch / "clean.duckdb"))
    elif at_hand:
        Announced(data_dir).keep(at_hand)
    name = publishing.prepare(data_dir, path)
    publish(data_dir, Prepared(name), at_hand)
    if published := intact_copy(data_dir.private / name):
        return published
    raise DamagedWarehouseError(data_dir.private / name)


def prepare_release(job: Job, last: PrivateCopy | None) -> Prepared | None:
    """Build the next release if the data or the code has changed, and fill in the job's counts and outcome."""
    data_dir, record, facts = job.data_dir, job.record, job.facts
    facts.put_in_order()
    announced = Announced(data_dir)
    if facts.base and not facts.has_news_from(0) and not announced.is_upgrade:
        _complete(record, Counts(), Counts())
        return None

    # Count now: the last release is slow to open again after `stop_adding` has closed it.
    before = None
    if last and announced.is_contained_in(last):
        with open_copy(last.path) as connection:
            before = _counts(connection)
    facts.stop_adding()  # Frees memory, since `previous_build` may have to build a warehouse to compare with.
    previous = announced.previous_build(job, last)
    draft, end = data_dir.scratch / "draft.duckdb", end_point(data_dir)
    with building(data_dir, end, facts, draft) as connection:
        if batch := announced.next_batch(job, connection, previous, end):
            add_batches(facts.loader, [(end.feed.offset, batch)])
            write_progress(connection, end._replace(feed=Mark.after(encode(batch), end.feed.offset)), fingerprint())
            record.events = len(batch.events)
        after = _counts(connection)
        # Without an earlier release to compare with, every row counts as new only if this is the archive's first build.
        if before is None:
            before = after if announced.point or record.command == "rebuild" else Counts()
        record.is_published, record.snapshot = True, facts.snapshot.name
        record.has_news = facts.has_news_from(announced.log_offset) or record.events > 0 or record.command == "repair"
        _complete(record, before, after)
        add_job(facts.loader, record)
    return Prepared(publishing.prepare(data_dir, draft), batch)


def publish(data_dir: DataDir, release: Prepared, replaced: PrivateCopy | None) -> None:
    # Keep the old release if it has data that the archive has lost. `repair` keeps such a copy itself.
    if replaced and not data_dir.repair_mark.exists() and _has_more_reads(data_dir, replaced):
        kept = publishing.keep_copy(data_dir, replaced.path)
        log.warning(f"the archive lacks some of what the last release was built from, so that is kept as {kept}")
    previous = data_dir.warehouse.resolve().name
    warnings = publishing.set_strays_aside(data_dir)
    if release.batch:
        LineLog(data_dir.feed_log, FeedBatch).append(release.batch)
    publishing.publish(data_dir, release.name)
    if release.batch:
        shutil.rmtree(data_dir.announced, ignore_errors=True)
    try:
        warnings += publishing.prune(data_dir, previous)
    except OSError as error:
        warnings.append(f"could not tidy {data_dir.root}: {error}")
    for warning in warnings:
        log.warning(warning)


def mark_quiet(data_dir: DataDir, release: PrivateCopy) -> None:
    """Note that what was archived after this release changed no data, so that the next job need not parse it again."""
    offset, line_hash = end_of(data_dir.read_log)
    with suppress(OSError):
        text = f"{fingerprint()} {release.progress.log_offset} {offset} {line_hash}"
        replace_file(data_dir.quiet_mark, text.encode())


def quiet_until(data_dir: DataDir, release: PrivateCopy | None) -> int:
    """The offset in the read log that `mark_quiet` noted, or 0 if the note does not fit this release and log."""
    with suppress(OSError, ValueError):
        noted_by, start, offset, line_hash = data_dir.quiet_mark.read_text().split()
        is_for_release = release and int(start) == release.progress.log_offset and has_same_facts(noted_by)
        if is_for_release and Mark(int(offset), line_hash).is_in(data_dir.read_log):
            return int(offset)
    return 0


def _has_more_reads(data_dir: DataDir, release: PrivateCopy) -> bool:
    if point := release.progress.point:
        return not point.reads.is_in(data_dir.read_log)
    return read_log_size(data_dir) < release.progress.log_offset


def _counts(connection: DuckDBPyConnection) -> Counts:
    """Count rows in the public views, since a release of any version has them."""
    counts = ", ".join(f"(select count(*) from {view})" for view in ("submissions", "submission_history", "quarantine"))
    return Counts(*connection.execute(f"select {counts}").fetchall()[0])


def _complete(record: JobRecord, before: Counts, after: Counts) -> None:
    record.rows_new = max(0, after.submissions - before.submissions)
    record.rows_changed = max(0, after.versions - before.versions - record.rows_new)
    record.rows_quarantined = max(0, after.quarantined - before.quarantined)
    record.outcome = "partial" if record.failures or record.rows_quarantined else "ok"
    record.finished_at = utc_now()
