"""The end of a job: build a release if there is news, count what is new, and swap it in."""

from contextlib import suppress
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.jobs.feed import FeedWriter
from pipeline.normalize.replay import NewFacts
from pipeline.release.build import add_job, building
from schemas.clock import utc_now
from schemas.logs import JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.read_log import read_log_size
from warehouse.durable import replace_file
from warehouse.releases import publishing
from warehouse.releases.reader import PrivateCopy, open_copy


class Counts(NamedTuple):
    submissions: int = 0
    versions: int = 0
    quarantined: int = 0


def prepare_release(
    data_dir: DataDir, record: JobRecord, facts: NewFacts, last: PrivateCopy | None, feed: FeedWriter
) -> str | None:
    """Build the next release, if there is reason to, and complete the job's record; returns the release's name."""
    has_news = facts.has_news_from(0) or feed.has_unpublished
    if facts.base and not has_news and publishing.is_published_intact(data_dir):
        _complete(record, Counts(), Counts())
        return None
    draft = data_dir.scratch / "draft.duckdb"
    before = _counts_of(last)  # Now, since the last release is slow to open again once the facts have let go of it.
    facts.stop_adding()  # What the feed has told may take a build of its own, which needs the memory.
    told = feed.told(facts)
    with building(data_dir, facts, draft, feed.unpublished_from if facts.base else 0) as connection:
        record.events = feed.add_news(connection, facts.loader, record, told)
        after = _counts(connection)
        if before is None:  # What a lost or damaged release held is not news.
            before = after if record.command == "rebuild" or data_dir.private_copy() else Counts()
        record.is_published, record.snapshot = True, facts.snapshot.name
        _complete(record, before, after)
        add_job(facts.loader, record)
    return publishing.prepare(data_dir, draft)


def publish(data_dir: DataDir, name: str) -> None:
    previous = data_dir.warehouse.resolve().name
    warnings = publishing.set_strays_aside(data_dir)
    publishing.publish(data_dir, name)
    try:
        warnings += publishing.prune(data_dir, previous)
    except OSError as error:
        warnings.append(f"could not tidy {data_dir.root}: {error}")
    for warning in warnings:
        log.warning(warning)


def mark_quiet(data_dir: DataDir, release: PrivateCopy) -> None:
    """Spare the next job from applying entries that held no news for this release."""
    with suppress(OSError):
        replace_file(data_dir.quiet_mark, f"{release.path.name} {read_log_size(data_dir)}".encode())


def quiet_until(data_dir: DataDir, release: PrivateCopy) -> int:
    with suppress(OSError, ValueError):
        name, offset = data_dir.quiet_mark.read_text().split()
        if name == release.path.name and int(offset) <= read_log_size(data_dir):
            return int(offset)
    return 0


def _counts_of(release: PrivateCopy | None) -> Counts | None:
    if release is None:
        return None
    with open_copy(release.path) as connection:
        return _counts(connection)


def _counts(connection: DuckDBPyConnection) -> Counts:
    """From public views, which a release of any version has."""
    counts = ", ".join(f"(select count(*) from {view})" for view in ("submissions", "submission_history", "quarantine"))
    return Counts(*connection.execute(f"select {counts}").fetchall()[0])


def _complete(record: JobRecord, before: Counts, after: Counts) -> None:
    record.rows_new = max(0, after.submissions - before.submissions)
    record.rows_changed = max(0, after.versions - before.versions - record.rows_new)
    record.rows_quarantined = max(0, after.quarantined - before.quarantined)
    record.outcome = "partial" if record.failures or record.rows_quarantined else "ok"
    record.finished_at = utc_now()
