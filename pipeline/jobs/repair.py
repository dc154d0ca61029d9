"""Move the archive's damaged files aside, keep their sound parts, and schedule what was lost to be read again.

The steps are ordered so that a repair can be killed anywhere. Before the archive changes, the file `repair_mark` is
written. While it exists, jobs build the warehouse from the whole archive, and not on top of the last release (the
published warehouse file). The next job that publishes a release removes the mark.
"""

from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from pipeline.jobs.lock import locked
from pipeline.jobs.losses import Loss, losses_of
from pipeline.jobs.lost_reads import note_lost_reads
from pipeline.jobs.runner import new_job_id
from schemas.clock import utc_now
from warehouse.archive.damage import Damage
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.upgrade import claim_archive
from warehouse.durable import rewrite, sync
from warehouse.feed.log import mend_log
from warehouse.releases import publishing
from warehouse.releases.exports import refuse_export
from warehouse.releases.lost_ends import has_lost_events, is_own, jobs_named_by, journal_losses
from warehouse.releases.reader import NoWarehouseError, intact_copy

_LOSSES = "lost.json"
_ROWS = TypeAdapter(list[dict[str, object]])


class Repair(NamedTuple):
    losses: list[Loss]
    folder: Path | None  # Where the damaged files were put. None if the archive was sound.
    needs_rebuild: bool


def repair_archive(data_dir: DataDir) -> Repair:
    refuse_export(data_dir)
    if not data_dir.read_log.exists() and not (data_dir.archive.exists() and data_dir.private_copy()):
        raise NoWarehouseError(data_dir)
    with locked(data_dir):
        archive_format(data_dir)
        release = intact_copy(data_dir.private_copy())
        if release and not is_own(data_dir, release):  # Another archive's release cannot show what was lost here.
            release = None
        is_unfinished = data_dir.repair_mark.exists()
        least_log_size = release.progress.log_offset if release and not is_unfinished else 0
        damage = Damage(data_dir, least_log_size)
        if is_unfinished and not damage.files:
            return _unfinished(data_dir)
        losses = losses_of(damage, release)
        jobs = jobs_named_by(log_record for _, log_record in damage.log_records())
        for detail in journal_losses(data_dir, release, jobs):
            losses.append(Loss("journal line", str(data_dir.journal), detail=detail))
        if not damage.files and not losses:
            # The archive is sound. A rebuild is still needed if the release is missing or damaged, or has events that
            # the log of announced events lacks.
            is_fine = release and publishing.is_published_intact(data_dir) and not has_lost_events(data_dir, release)
            return Repair([], None, needs_rebuild=not is_fine)

        if claim_archive(data_dir):  # Upgrading the archive's format has moved the damaged files.
            damage = Damage(data_dir, least_log_size)
        job_id = new_job_id(utc_now())
        folder = data_dir.damaged / job_id
        damage.set_aside(folder)
        rewrite(folder / _LOSSES, _ROWS.dump_json([loss._asdict() for loss in losses], indent=1))
        if release and (damage.is_log_short or any(loss.kind not in ("journal line", "feed line") for loss in losses)):
            sync(publishing.keep_copy(data_dir, release.path))
        rewrite(data_dir.repair_mark, job_id.encode())
        if damage.is_log_short or any(loss.kind in ("read", "log line") for loss in losses):
            note_lost_reads(data_dir, job_id)
        if damage.is_feed_damaged:
            mend_log(damage.feed, release.path if release else None)
        damage.mend(job_id)
        return Repair(losses, folder, needs_rebuild=True)


def _unfinished(data_dir: DataDir) -> Repair:
    """The result of an earlier repair, which mended the archive but was stopped before it published."""
    folder = data_dir.damaged / data_dir.repair_mark.read_text(encoding="ascii", errors="replace")
    try:
        losses = TypeAdapter(list[Loss]).validate_json((folder / _LOSSES).read_bytes())
    except (OSError, ValueError):
        return Repair([], None, needs_rebuild=True)
    return Repair(losses, folder, needs_rebuild=True)
