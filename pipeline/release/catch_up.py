"""The one way from an archive to a warehouse. Jobs, `refresh`, reading commands, snapshots and the feed all use it."""

from contextlib import closing
from pathlib import Path

from pipeline import log
from pipeline.release.fingerprint import fingerprint, has_same_facts
from warehouse.archive.layout import DataDir
from warehouse.archive.points import Point, publishers
from warehouse.releases.reader import PrivateCopy


def warehouse_at(data_dir: DataDir, point: Point, at_hand: PrivateCopy | None, folder: Path) -> Path:
    """A warehouse of the archive up to `point`: the one at hand, or a new one in `folder`. Nothing else is written.

    The warehouse at hand only saves time. If it is from an earlier part of this archive and has this version's facts,
    the later records are added to those. Otherwise the archive is replayed.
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
    """Why the warehouse at hand is not what this version makes of the archive up to `point`. None if it is."""
    if at_hand is None:
        return "only the archive is here"
    if at_hand.progress.fingerprint != fingerprint():
        return "another version of pipeline built this warehouse"
    built = at_hand.progress.point
    if built is None or not built.is_in(data_dir):
        return "this warehouse does not match the archive"
    # A job's release cannot hold the job's last line in the journal, so the two marks in the journal may differ.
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
        # A repair changes earlier lines, and so does the undoing of one, which ends in a `rebuild`.
        and not {"repair", "rebuild"} & publishers(data_dir, built.journal, point.journal)
    )
