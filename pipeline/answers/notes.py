"""Add a local note. It goes into the archive, so it survives a rebuild."""

from pipeline.answers import display
from pipeline.answers.query import fetch, reading
from pipeline.answers.references import find_submission
from pipeline.jobs.job import run_job
from pipeline.render.formats import Format
from schemas.logs import Note
from warehouse.archive.layout import DataDir


def add_note(data_dir: DataDir, reference: str, kind: str, text: str, format: Format) -> None:
    # Before the lock is taken, so that a mistyped id leaves no failed job in the journal.
    with reading(data_dir) as connection:
        query = "select submission_id, run_digest from submissions where submission_id = ?"
        [subject] = fetch(connection, query, find_submission(connection, reference))
    note = Note(**subject, kind=kind, text=text)
    with run_job(data_dir, "note") as job:
        entry = job.entry(note=note)
        job.update.take(entry)
    if format is Format.TABLE:
        print(
            f"Noted on submission {note.submission_id}: {kind}. `pipeline show {note.submission_id}` lists its notes."
        )
        return
    with reading(data_dir) as connection:
        display.print_records(fetch(connection, "select * from notes where noted_at = ?", entry.logged_at), format)
