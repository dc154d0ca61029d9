"""The frame of every job: the lock, the journal, and a publish at the end if anything is new."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import duckdb

from pipeline import log
from pipeline.jobs.lock import locked
from pipeline.jobs.signals import Termination
from pipeline.jobs.update import Update
from schemas.clock import utc_now
from schemas.errors import ExitCode, PipelineError, ReportedError, UsageError
from schemas.logs import Entry, JobRecord
from warehouse.archive.format import archive_format, claim_archive
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.releases import publishing
from warehouse.releases.reader import first_line


class Job:
    def __init__(self, data_dir: DataDir, record: JobRecord, update: Update) -> None:
        self.data_dir = data_dir
        self.record = record
        self.update = update
        self.remarks: list[str] = []  # For the summary that the command prints.
        self.after_publishing: list[Callable[[], None]] = []

    def entry(self, **fields: object) -> Entry:
        return Entry.model_validate({"job_id": self.record.job_id, "logged_at": utc_now(), **fields})

    def fail(self, message: str) -> None:
        """Report a part of the work that failed, while the rest goes on."""
        log.error(message)
        self.record.failures += 1
        self.record.message = self.record.message or message

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.PARTIAL if self.record.outcome == "partial" else ExitCode.DONE

    def summary(self) -> str:
        record = self.record
        counts = f"{record.rows_new:,} new, {record.rows_changed:,} changed, {record.rows_quarantined:,} quarantined"
        outcome = f"Published {self.data_dir.warehouse}. Submissions: {counts}." if record.is_published else "No news."
        requests = f" Requests: {record.requests:,}." if record.requests else ""
        failures = f" Failures: {record.failures:,}." if record.failures else ""
        return "\n".join([*self.remarks, outcome + requests + failures])


@contextmanager
def run_job(data_dir: DataDir, command: str, *, is_demo: bool = False) -> Iterator[Job]:
    """The body archives and folds what it reads. If it raises, the published warehouse stays as it was."""
    if data_dir.demo_marker.exists() and not is_demo and command in ("ingest", "backfill", "load"):
        raise UsageError(f"{data_dir.root} holds the demo's synthetic data; choose another --data-dir")
    if "?" in str(data_dir.root.absolute()):  # It takes what follows for the query of a URL.
        raise UsageError(f"DuckDB cannot write to a path with a ? in it, as {data_dir.root.absolute()} has")
    started_at = utc_now()
    record = JobRecord(
        job_id=f"{started_at:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}", command=command, started_at=started_at
    )
    journal = LineLog(data_dir.journal, JobRecord)
    with locked(data_dir), Termination() as termination, ExitStack() as cleanup:
        archive_format(data_dir)  # A newer version's journal is not ours to write to.
        try:
            _clear_scratch(data_dir)
            publishing.prune_twins(data_dir)  # A killed job may have left one.
            claim_archive(data_dir)
            journal.append(record)
            cleanup.callback(_clear_scratch, data_dir)
            for warning in publishing.set_stray_log_aside(data_dir):
                log.warning(warning)
            update = cleanup.enter_context(Update(data_dir, record, from_scratch=command == "rebuild"))
            job = Job(data_dir, record, update)
            yield job
            name = update.prepare_release()
            termination.ignore()  # From here on the job counts as done.
            update.finish(name)
        except BaseException as error:
            termination.ignore()
            cleanup.close()  # First, since on a full disk this makes room for the journal's line.
            failure = termination.failure or _as_failure(error, data_dir)
            record.outcome = "interrupted" if termination.failure else "failed"
            record.finished_at, record.is_published = utc_now(), False
            record.message = record.message if isinstance(failure, ReportedError) else str(failure or repr(error))
            with suppress(OSError):
                journal.append(record)
            if failure is None or failure is error:
                raise
            raise failure from error
        try:
            journal.append(record)
            for step in job.after_publishing:
                step()
        except OSError as error:
            log.warning(f"cannot record the end of the job in {data_dir.root}: {error.strerror}")


def _clear_scratch(data_dir: DataDir) -> None:
    shutil.rmtree(data_dir.scratch, ignore_errors=True)


def _as_failure(error: BaseException, data_dir: DataDir) -> PipelineError | None:
    """The one-line form of an error that is not a bug."""
    if isinstance(error, PipelineError):
        return error
    if isinstance(error, OSError):
        target = error.filename2 or error.filename or data_dir.root  # A copy or a move names its source first.
        return PipelineError(f"cannot write to {target}: {error.strerror or error}")
    if isinstance(
        error, duckdb.IOException | duckdb.FatalException | duckdb.OutOfMemoryException | duckdb.TransactionException
    ):
        return PipelineError(f"cannot build the warehouse in {data_dir.root}: {first_line(error)}")
    return None
