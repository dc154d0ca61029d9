"""The steps of every job: lock, catch up with earlier jobs, do the command's work, and publish.

The archive keeps the raw replies, and logs of reads, of jobs (the journal) and of news (the feed). A release is a
warehouse file built from the archive. To publish is to make a new release the current one.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime

import duckdb

from pipeline import log
from pipeline.jobs.job import Job
from pipeline.jobs.lock import locked
from pipeline.jobs.lost_reads import recover_from_losses
from pipeline.jobs.publish import catch_up, mark_quiet, prepare_release, publish, quiet_until, release_at_hand
from pipeline.jobs.signals import Termination
from pipeline.normalize.replay import NewFacts
from schemas.clock import utc_now
from schemas.errors import PipelineError, UsageError
from schemas.logs import FeedBatch, JobRecord, LogRecord
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.upgrade import claim_archive
from warehouse.durable import replace_file
from warehouse.releases import publishing
from warehouse.releases.exports import refuse_export
from warehouse.releases.lost_ends import has_lost_events
from warehouse.releases.reader import NoWarehouseError, first_line


@contextmanager
def run_job(data_dir: DataDir, command: str, *, is_demo: bool = False) -> Iterator[Job]:
    """Run the `with` block as a job, and publish what it adds. If the block raises, nothing is published."""
    check_usable(data_dir, command, is_demo)
    with _locked(data_dir), _journalled(data_dir, command) as (record, termination), ExitStack() as cleanup:
        archive = Archive(data_dir, record.job_id)
        cleanup.callback(archive.rollback)

        # Start from the last release, and apply the reads that were logged after it, such as those of a killed job.
        at_hand = release_at_hand(data_dir)
        has_lost_reads = recover_from_losses(data_dir, at_hand, record)
        needs_replay = command in ("rebuild", "repair") or has_lost_reads or data_dir.repair_mark.exists()
        base = None if needs_replay else catch_up(data_dir, at_hand)
        facts = cleanup.enter_context(closing(NewFacts(archive, data_dir.scratch, base)))
        facts.catch_up(quiet_until(data_dir, base))

        job = Job(data_dir, record, archive, facts)
        yield job

        release = prepare_release(job, base or at_hand)
        termination.ignore()  # A signal must not interrupt the publishing, or mark the job as failed.
        if release:
            publish(data_dir, release, base or at_hand)
        elif base:
            mark_quiet(data_dir, base)
        with _errors_as_warnings(data_dir):
            data_dir.repair_mark.unlink(missing_ok=True)
            for step in job.after_publishing:
                step()


def refresh(data_dir: DataDir) -> bool:
    """Bring the warehouse up to the last job that published, on whichever machine. The archive is not written to.

    Returns whether a new release was published.
    """
    check_usable(data_dir, "refresh", is_demo=False)
    if not data_dir.read_log.exists():
        raise NoWarehouseError(data_dir)
    with _locked(data_dir):
        at_hand = release_at_hand(data_dir)
        if at_hand and has_lost_events(data_dir, at_hand):  # Only this release still has the events, so keep it.
            raise DamagedArchiveError(f"{data_dir.feed_log} lacks events that were published")
        if (current := catch_up(data_dir, at_hand)) is None:
            raise NoWarehouseError(data_dir)
        # Accept the archive as it is: if it is an older copy, its shorter journal must not be reported as a loss.
        data_dir.journal_size.unlink(missing_ok=True)
        return current != at_hand


def new_job_id(started_at: datetime) -> str:
    return f"{started_at:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def check_usable(data_dir: DataDir, command: str, is_demo: bool) -> None:
    refuse_export(data_dir)
    if data_dir.demo_marker.exists() and not is_demo and command in ("ingest", "backfill", "load", "merge"):
        raise UsageError(f"{data_dir.root} holds the demo's synthetic data; choose another --data-dir")
    if "?" in str(data_dir.root.absolute()):  # DuckDB reads a ? as the start of a URL's query.
        raise UsageError(f"DuckDB cannot write to a path with a ? in it, as {data_dir.root.absolute()} has")


@contextmanager
def _locked(data_dir: DataDir) -> Iterator[None]:
    """Hold the lock, with an empty scratch folder."""
    with locked(data_dir):
        archive_format(data_dir)  # Raises if a newer version of pipeline wrote the archive.
        try:
            with _explaining_errors(data_dir):
                # First delete what a killed job left behind, since the disk may be full.
                shutil.rmtree(data_dir.scratch, ignore_errors=True)
                publishing.prune_private(data_dir)
                data_dir.scratch.mkdir()
                for warning in publishing.set_stray_wal_aside(data_dir):
                    log.warning(warning)
                yield
        finally:
            shutil.rmtree(data_dir.scratch, ignore_errors=True)


@contextmanager
def _journalled(data_dir: DataDir, command: str) -> Iterator[tuple[JobRecord, Termination]]:
    """Append the job's record to the journal when it starts, and again when it ends, even if it fails."""
    started_at = utc_now()
    record = JobRecord(job_id=new_job_id(started_at), command=command, started_at=started_at)
    journal = LineLog(data_dir.journal, JobRecord)

    def write_last_line() -> None:
        journal.append(record)
        if data_dir.private.exists():
            replace_file(data_dir.journal_size, b"%d" % journal.size())

    with Termination() as termination:
        try:
            with _explaining_errors(data_dir):
                claim_archive(data_dir)
                for line_log in (journal, LineLog(data_dir.read_log, LogRecord), LineLog(data_dir.feed_log, FeedBatch)):
                    line_log.restore_newlines()
                journal.append(record)
                yield record, termination
        except BaseException as error:
            termination.ignore()
            failure = termination.failure or (error if isinstance(error, PipelineError) else None)
            record.outcome = "failed" if isinstance(error, Exception) and not termination.failure else "interrupted"
            record.finished_at, record.is_published, record.snapshot = utc_now(), False, None
            record.has_news, record.events = False, 0
            record.message = str(failure or repr(error))
            shutil.rmtree(data_dir.scratch, ignore_errors=True)  # On a full disk, this makes room for the line.
            with suppress(OSError):
                write_last_line()
            if failure:
                failure.summary = record.summary()
            if termination.failure:
                raise termination.failure from error
            raise
        with _errors_as_warnings(data_dir):
            write_last_line()


@contextmanager
def _errors_as_warnings(data_dir: DataDir) -> Iterator[None]:
    """Turn an OSError into a warning, since a job that has published must not count as failed."""
    try:
        yield
    except OSError as error:
        log.warning(f"cannot record the end of the job in {data_dir.root}: {error.strerror}")


@contextmanager
def _explaining_errors(data_dir: DataDir) -> Iterator[None]:
    """Turn an expected error, such as a full disk, into a one-line `PipelineError`. Any other error is a bug."""
    try:
        yield
    except MemoryError as error:
        raise PipelineError(f"cannot build the warehouse in {data_dir.root}: out of memory") from error
    except OSError as error:
        target = error.filename2 or error.filename or data_dir.root  # A copy or a move names its source first.
        raise PipelineError(f"cannot write to {target}: {error.strerror or error}") from error
    except (
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.OutOfMemoryException,
        duckdb.TransactionException,
    ) as error:
        raise PipelineError(f"cannot build the warehouse in {data_dir.root}: {first_line(error)}") from error
