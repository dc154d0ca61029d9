"""How fresh and how complete the warehouse is, and how the last job ended."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from pipeline.export.data_package import About
from pipeline.jobs.lock import is_job_running
from pipeline.jobs.schedule import Schedule
from pipeline.release.connection import open_warehouse
from pipeline.text.formatting import first_few, spell_minute
from schemas.clock import CLOCK_TOLERANCE, utc_now
from schemas.logs import JobRecord
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.releases.reader import DamagedWarehouseError, NoWarehouseError

_DISPUTED_BOARDS = """select distinct concat_ws(' ', definition, gpu, stack_version)
    from core.disputes inner join core.doubts using (group_id) order by all"""
_DISPUTED_STANDINGS = """select concat_ws(' ', collection, gpu, stack_version)
    from core.collection_doubts where is_disputed order by all"""
# The kernels that must be read again because a repair or a restore took reads out of the archive. A kernel whose boards
# were never read from the API is left out, since jobs that always run with `--kernel` may never read it.
_TO_REREAD = """select definition from core.kernels_to_reread
    where definition in (select name from core.boards where origin = 'live') order by all"""


class Item(NamedTuple):
    item: str
    value: object
    detail: str | None = None


class Status:
    """Jobs come from the journal (the log of jobs), since the view `ingest_runs` may lack any that did not publish."""

    def __init__(self, data_dir: DataDir) -> None:
        archive_format(data_dir)
        self._data_dir = data_dir
        self._now = utc_now()
        self._schedule = Schedule.read(data_dir)
        was_running = is_job_running(data_dir)  # Asked twice, since a job may start or end while the journal is read.
        lines = LineLog(data_dir.journal, JobRecord).undamaged()
        self._jobs = list({job.job_id: job for job in lines}.values())
        self._running = None
        if self._jobs and self._jobs[-1].finished_at is None and (was_running or is_job_running(data_dir)):
            self._running = self._jobs.pop()
        successes = [job for job in self._jobs if job.has_read_api and job.has_succeeded]
        self._fresh_at = _end_of_last(successes)
        self._cache_age = timedelta(seconds=successes[-1].cache_age_s if successes else 0)
        site_count = next(filter(None, (job.site_submissions for job in reversed(self._jobs))), None)
        self._export = None
        try:
            with open_warehouse(data_dir) as connection:
                self._contents, self._fault = list(_contents(connection, site_count)), None
                self._to_reread = _names(connection, _TO_REREAD)
                if data_dir.is_export():
                    self._export = About.of(connection)
                    self._fresh_at = self._export.last_read_at
        except (NoWarehouseError, DamagedWarehouseError, DamagedArchiveError) as error:
            self._contents, self._fault, self._to_reread = [], str(error), []

    def items(self) -> list[Item]:
        if export := self._export:
            origin = f"written by pipeline {export.version}; it has no archive, and never changes"
            return [
                Item("export", export.snapshot, origin),
                Item("last_read_at", export.last_read_at, self._ago(export.last_read_at)),
                *self._contents,
            ]
        release = self._data_dir.private_copy()
        published_at = _end_of_last(job for job in self._jobs if job.is_published)
        return [
            Item("last_success_at", self._fresh_at, self._ago(self._fresh_at) or "no ingest or backfill has succeeded"),
            *self._job_items(),
            *_schedule_items(self._schedule),
            Item("last_published_at", published_at, self._ago(published_at)),
            Item("release", release.name if release and not self._fault else None, self._fault),
            *self._contents,
        ]

    def alarm(self, max_age: timedelta) -> str | None:
        """The reason why `status --max-age` should fail, or None if all is well."""
        if self._export and self._fresh_at and self._now - self._fresh_at > max_age:
            return f"stale: this is an export, and its last read was made {self._ago(self._fresh_at)}"
        if self._fresh_at is None:
            return f"no ingest or backfill has succeeded in {self._data_dir.root}"
        if drift := self._schedule.drift():
            return f"failing: {drift}"
        if self._fresh_at - self._now > CLOCK_TOLERANCE:
            return f"the last success is dated {self._fresh_at:%Y-%m-%d %H:%M}, in the future: a clock was or is wrong"
        if self._now - self._fresh_at > max_age:
            return f"stale: the last ingest or backfill that succeeded ended {self._ago(self._fresh_at)}"
        if self._now - (made_at := self._fresh_at - self._cache_age) > max_age:
            return f"stale: a cache answered the last job with a copy made {self._ago(made_at)}"
        if stale := [str(key) for key, since in self._schedule.behind().items() if self._now - since > max_age]:
            return f"stale: no fetch has succeeded for longer than --max-age, on kernel {first_few(stale)}"
        if self._to_reread:
            return f"stale: reads were lost, and no ingest has yet read {first_few(self._to_reread)} again"
        return self._fault

    def current_at(self) -> datetime | None:
        """When the data was last current: the end of the last successful job, minus its replies' cache age."""
        return self._fresh_at and self._fresh_at - self._cache_age

    def stale_reason(self) -> str | None:
        """Why some data may be older than `current_at`. The text is for the shared report, so it quotes no row."""
        if self._schedule.drift():
            return "the API's latest replies could not be used"
        if self._to_reread:
            return "some reads were lost, and have not been made again"
        behind = {} if self._running else self._schedule.behind()  # A running job has yet to read what it planned.
        if kernels := sorted({*self._schedule.failing(), *behind}):
            since = f" since {spell_minute(min(behind.values()))} UTC" if behind else ""
            return f"kernel {first_few(list(map(str, kernels)))} could not be read{since}"
        for job in reversed(self._jobs):
            if job.has_read_api and job.has_succeeded:
                break
            if job.command in ("ingest", "backfill") and not job.has_succeeded:
                return f"the latest {job.command}, begun at {spell_minute(job.started_at)} UTC, did not succeed"
        return None

    def _job_items(self) -> Iterator[Item]:
        if running := self._running:
            yield Item("running_job", running.command, f"started {self._ago(running.started_at)}")
        else:
            yield Item("running_job", None)
        if not self._jobs:
            yield from (Item("last_job", None), Item("last_outcome", None))
            return
        job = self._jobs[-1]
        yield Item("last_job", job.command, f"started {self._ago(job.started_at)}")
        yield Item("last_outcome", job.outcome, _outcome_detail(job))

    def _ago(self, moment: datetime | None) -> str | None:
        if moment is None:
            return None
        seconds = max(0.0, (self._now - moment).total_seconds())
        units = ((86400, "d"), (3600, "h"), (60, "min"))
        size, unit = next(((size, unit) for size, unit in units if seconds >= 2 * size), (1, "s"))
        return f"{seconds // size:.0f} {unit} ago"


def _end_of_last(jobs: Iterable[JobRecord]) -> datetime | None:
    """When the last job ended. Last means last in the journal, since a wrong clock may have misdated a job."""
    return next((job.finished_at for job in reversed(list(jobs)) if job.finished_at), None)


def _outcome_detail(job: JobRecord) -> str:
    if job.finished_at is None:
        return "killed; the next job takes up what it had archived"
    counts = f"{job.rows_new:,} new, {job.rows_changed:,} changed, {job.rows_quarantined:,} quarantined"
    return job.message or (counts if job.is_published else "no news")


def _schedule_items(schedule: Schedule) -> Iterator[Item]:
    failing = list(map(str, schedule.failing()))
    yield Item("failing_kernels", len(failing), schedule.drift() or first_few(failing) or None)
    yield Item("unfinished_backfill", schedule.backfill and schedule.backfill.request)


def _contents(connection: DuckDBPyConnection, site_count: int | None) -> Iterator[Item]:
    [(definitions, submissions, results, board_only, quarantined, reason, drift)] = connection.execute(
        """select
            (select count(*) from definitions),
            (select count(*) from core.scored_submissions),
            coalesce(sum(entrant_count), 0),
            coalesce(sum(board_only_count), 0),
            (select count(*) from quarantine),
            (select arg_max(reason, (read_at, locator)) from quarantine),
            (select coalesce(list(distinct subject || '.' || field), []) from drift)
        from coverage"""
    ).fetchall()
    yield Item("definitions", definitions)
    share_of_site = f"{submissions / site_count:.0%} of the site's {site_count:,}" if site_count else None
    yield Item("submissions", submissions, share_of_site)
    yield Item("ranked_results", results)
    share = round(board_only / results, 4) if results else None
    yield Item("board_only_share", share, f"{board_only:,} ranked results are known only from boards")
    yield Item("quarantined_rows", quarantined, reason and f"latest: {reason}")
    yield Item("drift_fields", len(drift), first_few(sorted(drift)) or None)
    yield Item("site_submissions", site_count, "the site's own count, which may include private rows")
    for item, query in (("disputed_boards", _DISPUTED_BOARDS), ("disputed_standings", _DISPUTED_STANDINGS)):
        disputed = _names(connection, query)
        yield Item(item, len(disputed), first_few(disputed) or None)


def _names(connection: DuckDBPyConnection, query: str) -> list[str]:
    return [name for (name,) in connection.execute(query).fetchall()]
