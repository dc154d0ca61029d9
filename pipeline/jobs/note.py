"""Add the operator's own note on a submission. It goes into the archive, so it survives a rebuild."""

from datetime import datetime

from pipeline import log
from pipeline.jobs.runner import run_job
from schemas.logs import Note
from warehouse.archive.layout import DataDir


def keep_note(data_dir: DataDir, note: Note) -> datetime:
    """Archive and publish the note. Returns the time that the warehouse shows as its `noted_at`."""
    with run_job(data_dir, "note") as job:
        job.add(note=note)
        noted_at = job.facts.latest_at
    log.job_ended(job.summary())
    return noted_at
