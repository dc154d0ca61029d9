"""The steps of every job: lock, catch up or replay, do the command's work, publish, and write the journal."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime

import duckdb

from pipeline import log
from pipeline.jobs.feed import FeedWriter
from pipeline.jobs.job import Job
from pipeline.jobs.lock import locked
from pipeline.jobs.lost_reads import note_lost_reads
from pipeline.jobs.publish import mark_quiet, prepare_release, publish, quiet_until
from pipeline.jobs.signals import Termination
from pipeline.normalize.replay import NewFacts
from pipeline.release.fingerprint import fingerprint
from pipeline.release.restore import build_published, published_until
from schemas.clock import utc_now
from schemas.errors import PipelineError, UsageError
from schemas.logs import FeedBatch, JobRecord
from warehouse.archive.format import archive_format
from warehouse.archive.journal import has_published
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.read_log import check_read_log, read_log_size
from warehouse.archive.upgrade import claim_archive
from warehouse.releases import publishing
from warehouse.releases.reader import DamagedWarehouseError, PrivateCopy, first_line, intact_copy


@contextmanager
def run_job(data_dir: DataDir, command: str, *, is_demo: bool = False) -> Iterator[Job]:
    """The body adds what it reads to the job. If it raises, the published warehouse stays as it was."""
    refuse_unfit(data_dir, command, is_demo)
    with _journalled(data_dir, command) as (record, termination), ExitStack() as cleanup:
        cleanup.enter_context(_scratch(data_dir))
        archive = Archive(data_dir, record.job_id)
        cleanup.callback(archive.rollback)

        archive.log.restore_newlines()
        is_anew = command in ("rebuild", "repair") or data_dir.repair_mark.exists()
        last = _last_release(data_dir, command, is_anew)
        feed = FeedWriter(data_dir, last)
        known_until = last.progress.log_offset if last else published_until(data_dir)
        if feed.is_ahead_of_reads:
            note_lost_reads(data_dir, record.job_id)
        is_anew |= not feed.follows_release
        base = last if last and last.progress.fingerprint == fingerprint() and not is_anew else None
        facts = cleanup.enter_context(closing(NewFacts(archive, data_dir.scratch, base)))
        if base:
            facts.catch_up(quiet_until(data_dir, base))
        else:
            with log.muted():
                facts.replay()

        job = Job(data_dir, record, archive, facts)
        yield job

        if not facts.is_in_order:
            facts.close()
            facts = cleanup.enter_context(closing(NewFacts(archive, data_dir.scratch)))
            with log.muted():
                facts.replay()
        name = prepare_release(data_dir, record, facts, last, feed)
        record.has_news = facts.has_news_from(known_until) or record.events > 0 or command == "repair"
        termination.ignore()  # From here on the job counts as done.
        if name:
            feed.commit()
            publish(data_dir, name)
        elif base:
            mark_quiet(data_dir, base)
        with _only_warning(data_dir):
            data_dir.repair_mark.unlink(missing_ok=True)
            for step in job.after_publishing:
                step()


def new_job_id(started_at: datetime) -> str:
    return f"{started_at:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def refuse_unfit(data_dir: DataDir, command: str, is_demo: bool) -> None:
    if data_dir.demo_marker.exists() and not is_demo and command in ("ingest", "backfill", "load", "merge"):
        raise UsageError(f"{data_dir.root} holds the demo's synthetic data; choose another --data-dir")
    if "?" in str(data_dir.root.absolute()):  # DuckDB reads a ? as the start of a URL's query.
        raise UsageError(f"DuckDB cannot write to a path with a ? in it, as {data_dir.root.absolute()} has")


def _last_release(data_dir: DataDir, command: str, is_anew: bool) -> PrivateCopy | None:
    """The last that was published. If this machine lacks it, it is built again, unless the job starts anew anyway."""
    last = _intact_release(data_dir)
    if has_published(data_dir, last.progress.journal_offset if last else 0):
        is_whole = published_until(data_dir) <= read_log_size(data_dir)
        return None if is_anew or not is_whole else _restore(data_dir, last)
    if last is None:
        return None
    try:
        if not data_dir.repair_mark.exists():  # A repair has kept its copy.
            check_read_log(data_dir, last.progress.log_offset)
    except DamagedArchiveError:
        if command != "rebuild":
            raise
        kept = publishing.keep_copy(data_dir, last.path)
        log.warning(f"the archive lacks some of what the last release was built from, so that is kept as {kept}")
    return last


def _intact_release(data_dir: DataDir) -> PrivateCopy | None:
    if path := data_dir.private_copy():
        try:
            return intact_copy(path)
        except DamagedWarehouseError:
            log.warning(f"{path} is damaged, so the warehouse is built anew from the archive")
    return None


def _restore(data_dir: DataDir, older: PrivateCopy | None) -> PrivateCopy:
    """From here on, the job goes as it would on a machine that had kept everything."""
    folder = data_dir.scratch / "restored"
    folder.mkdir()
    LineLog(data_dir.feed_log, FeedBatch).restore_newlines()
    name = publishing.prepare(data_dir, build_published(data_dir, folder, older))
    publish(data_dir, name)
    return intact_copy(data_dir.private / name)


@contextmanager
def _journalled(data_dir: DataDir, command: str) -> Iterator[tuple[JobRecord, Termination]]:
    """Hold the lock, and write the journal's line at the start and at the end, however the job ends."""
    started_at = utc_now()
    record = JobRecord(job_id=new_job_id(started_at), command=command, started_at=started_at)
    journal = LineLog(data_dir.journal, JobRecord)
    with locked(data_dir), Termination() as termination:
        archive_format(data_dir)  # A newer version's journal is not ours to write to.
        try:
            # What a killed job left goes first, since the disk may be full.
            shutil.rmtree(data_dir.scratch, ignore_errors=True)
            publishing.prune_private(data_dir)
            claim_archive(data_dir)
            journal.restore_newlines()
            journal.append(record)
            yield record, termination
        except BaseException as error:
            termination.ignore()
            failure = termination.failure or _as_failure(error, data_dir)
            record.outcome = "failed" if isinstance(error, Exception) and not termination.failure else "interrupted"
            record.finished_at, record.is_published, record.snapshot = utc_now(), False, None
            record.has_news, record.events = False, 0
            record.message = str(failure or repr(error))
            with suppress(OSError):
                journal.append(record)
            if failure:
                failure.summary = record.summary()
            if failure is None or failure is error:
                raise
            raise failure from error
        with _only_warning(data_dir):
            journal.append(record)


@contextmanager
def _scratch(data_dir: DataDir) -> Iterator[None]:
    data_dir.scratch.mkdir()
    try:
        for warning in publishing.set_stray_log_aside(data_dir):
            log.warning(warning)
        yield
    finally:
        shutil.rmtree(data_dir.scratch, ignore_errors=True)


@contextmanager
def _only_warning(data_dir: DataDir) -> Iterator[None]:
    """Once a job has published, nothing can make it fail."""
    try:
        yield
    except OSError as error:
        log.warning(f"cannot record the end of the job in {data_dir.root}: {error.strerror}")


def _as_failure(error: BaseException, data_dir: DataDir) -> PipelineError | None:
    """The one-line form of an error that is not a bug."""
    if isinstance(error, PipelineError):
        return error
    if isinstance(error, MemoryError):
        return PipelineError(f"cannot build the warehouse in {data_dir.root}: out of memory")
    if isinstance(error, OSError):
        target = error.filename2 or error.filename or data_dir.root  # A copy or a move names its source first.
        return PipelineError(f"cannot write to {target}: {error.strerror or error}")
    if isinstance(
        error, duckdb.IOException | duckdb.FatalException | duckdb.OutOfMemoryException | duckdb.TransactionException
    ):
        return PipelineError(f"cannot build the warehouse in {data_dir.root}: {first_line(error)}")
    return None
