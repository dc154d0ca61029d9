"""After a repair or a restore has lost reads, the data is not current until it has been read again."""

from pipeline.jobs.schedule import Schedule
from schemas.clock import utc_now
from schemas.logs import Entry
from warehouse.archive.layout import DataDir
from warehouse.archive.packs import Archive


def note_lost_reads(data_dir: DataDir, job_id: str) -> None:
    """The mark goes into the archive, so that every later build knows of it."""
    Archive(data_dir).log.append(Entry(job_id=job_id, logged_at=utc_now(), has_lost_reads=True))
    _make_all_due(data_dir)


def _make_all_due(data_dir: DataDir) -> None:
    """All kernels, since a damaged line cannot be trusted to say which one it was about."""
    schedule = Schedule.read(data_dir)
    for state in schedule.kernels.values():
        state.fully_read_at = None
    schedule.owed_collections.add(None)
    schedule.last_logged.clear()
    schedule.cases_asked.clear()
    schedule.backfill = None
    schedule.write(data_dir)
