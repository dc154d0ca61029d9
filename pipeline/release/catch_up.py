"""Build a warehouse from the archive of raw replies, as of now or of an earlier time, for a job or for a query."""

from contextlib import closing
from pathlib import Path

from pipeline import log
from pipeline.release.fingerprint import fingerprint, has_same_facts
from warehouse.archive.layout import DataDir
from warehouse.archive.points import Point, publishers
from warehouse.releases.reader import PrivateCopy


def warehouse_at(data_dir: DataDir, point: Point, at_hand: PrivateCopy | None, folder: Path) -> Path:
    """Return a warehouse of the archive up to `point`, which is a place in each of the archive's logs.

    `at_hand` is an existing warehouse, and only saves time. If it is up to date, it is returned. If it holds an earlier
    part of this archive, and the code that makes the fact tables is unchanged, a copy of it gets the later records.
    Otherwise the whole archive is parsed again. A new warehouse goes into `folder`, and nothing else is written.
    """
    if at_hand and not reason_to_build(data_dir, point, at_hand):
        return at_hand.path

    # These are slow to import, and most reading commands never get here.
    from pipeline.normalize.replay import NewFacts
    from pipeline.release.build import building
    from warehouse.archive.packs import Archive
    from warehouse.archive.read_log import check_read_log

    check_read_log(data_dir, point.reads.offset)
    base = at_hand if at_hand and _can_build_on(data_dir, point, at_hand) else None
    draft = folder / "warehouse.duckdb"
    folder.mkdir(exist_ok=True)
    with closing(NewFacts(Archive(data_dir), folder, base, until=point.reads.offset)) as facts, log.muted():
        facts.catch_up()
        facts.put_in_order()
        with building(data_dir, point, facts, draft):
            return draft


def reason_to_build(data_dir: DataDir, point: Point, at_hand: PrivateCopy | None) -> str | None:
    """Why `at_hand` is not the warehouse that this version would build up to `point`. None if it is."""
    if at_hand is None:
        return "only the archive is here"
    if at_hand.progress.fingerprint != fingerprint():
        return "another version of pipeline built this warehouse"
    built = at_hand.progress.point
    if built is None or not built.is_in(data_dir):
        return "this warehouse does not match the archive"
    # The journal is the log of jobs. A job records its end there after publishing its warehouse, so the journal may be
    # longer than even a current warehouse knows. That matters only if another job published in between.
    if (built.reads, built.feed) != (point.reads, point.feed) or publishers(data_dir, built.journal, point.journal):
        return "this warehouse is older than the archive"
    return None


def _can_build_on(data_dir: DataDir, point: Point, at_hand: PrivateCopy) -> bool:
    built = at_hand.progress.point
    return (
        built is not None
        and has_same_facts(at_hand.progress.fingerprint)
        and built.is_in(data_dir)
        and built.reads.offset <= point.reads.offset
        and built.feed.offset <= point.feed.offset
        # A repair rewrites earlier lines of the logs. So does undoing a repair, which ends with a `rebuild`.
        and not {"repair", "rebuild"} & publishers(data_dir, built.journal, point.journal)
    )
