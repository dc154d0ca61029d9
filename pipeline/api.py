"""The functions of `import pipeline`, which the commands call too. Slow imports are inside the functions."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast

from pipeline.config.argument_types import check_types, texts_of
from pipeline.config.option_values import day_of, duration_of, moment_of
from pipeline.config.settings import Settings, StrPath, data_dir_from, network_from
from pipeline.config.system import require_unix
from pipeline.text.formatting import spell_os_error
from schemas.errors import PipelineError, UsageError
from schemas.summary import Summary

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.jobs.job import Job

IdsOrNames = Iterable[str | int] | str | int  # Kernels or users, each by its id or an unambiguous part of its name.
Source = Literal["sol-execbench", "kernelindex"]
Trace = StrPath | dict[str, Any] | list[dict[str, Any]]  # A file or a folder, one parsed line, or a file's lines.


def connect(data_dir: StrPath | None = None) -> "DuckDBPyConnection":
    """A read-only connection to the published warehouse.

    The connection keeps seeing the data that was current when it was opened, and blocks no job. Connect again for newer
    data.
    """
    require_unix()
    from pipeline.release.connection import connect_to
    from warehouse.releases.reader import open_apart

    directory = data_dir_from(data_dir)
    try:
        with ExitStack() as stack:
            return connect_to(directory, stack, open_apart)
    except OSError as error:
        raise PipelineError(f"cannot read {error.filename or directory.root}: {error.strerror}") from error


def ingest(
    data_dir: StrPath | None = None,
    *,
    kernels: IdsOrNames = (),
    full: bool = False,
    max_age: timedelta | str = "24h",
    **settings: Unpack[Settings],
) -> Summary:
    """Bring the warehouse up to date from the API.

    Each kernel is read in full at least once in `max_age`, or now with `full`. Raises BusyError if another job is
    running, and PipelineError if this job fails. If only a part fails, it returns a summary with the outcome `partial`.
    """
    require_unix()
    from pipeline.jobs.ingest import ingest as run

    check_types(full=full, max_age=max_age)
    age = max_age if isinstance(max_age, timedelta) else duration_of(max_age, "--max-age")
    if age < timedelta(0):
        raise UsageError(f"max_age must not be negative, as {age} is")
    network, only = network_from(settings), texts_of("kernels", kernels)
    return run_as_job(data_dir, "ingest", lambda job: run(job, network, only, timedelta(0) if full else age))


def backfill(
    data_dir: StrPath | None = None,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    kernels: IdsOrNames = (),
    source: Source = "sol-execbench",
    **settings: Unpack[Settings],
) -> Summary:
    """Fetch history, for the UTC days from `since` to `until`, both included. Returns and raises as `ingest` does.

    If it is interrupted, the same call resumes it.
    """
    require_unix()
    from pipeline.jobs.backfill import backfill_from_api, backfill_from_kernelindex
    from schemas.logs import Period

    check_types(since=since, until=until, source=source)
    first = _day(since, "--since") if since else datetime.min
    last = _day(until, "--until") if until else datetime.max
    if first > last:
        raise UsageError(f"--since {since} is after --until {until}")
    end = last + min(timedelta(days=1), datetime.max - last)
    period = Period(start=first, end=end) if since or until else None
    runs = {"sol-execbench": backfill_from_api, "kernelindex": backfill_from_kernelindex}
    if source not in runs:
        raise UsageError(f"the source is {' or '.join(runs)}, not {source!r}")
    network, only = network_from(settings), texts_of("kernels", kernels)
    return run_as_job(data_dir, "backfill", lambda job: runs[source](job, network, only, period))


def load(
    paths: Iterable[StrPath] | StrPath,
    data_dir: StrPath | None = None,
    *,
    as_of: date | str | None = None,
    **settings: Unpack[Settings],
) -> Summary:
    """Load saved API replies, and run pages and exports of the KernelIndex site, from files, folders or URLs.

    `as_of` says when the files were read from their source, in UTC if it has no zone. Returns and raises like `ingest`.
    """
    require_unix()
    from pipeline.jobs.load import load as run

    check_types(as_of=as_of)
    names = texts_of("paths", paths)
    if not names:
        raise UsageError("name a file, a folder or a URL to load")
    moment, network = moment_of(str(as_of), "--as-of") if as_of else None, network_from(settings)
    return run_as_job(data_dir, "load", lambda job: run(job, names, network, moment))


def score(
    traces: Iterable[Trace] | Trace,
    data_dir: StrPath | None = None,
    *,
    user: IdsOrNames | None = None,
    users: IdsOrNames = (),
    kernel: str | int | None = None,
    stack: str | None = None,
    cases: bool = False,
    by_file: bool = False,
    best_of: bool = False,
    slowdown: float = 1,
    check: bool = False,
) -> list[dict[str, Any]]:
    """Score the traces (output) of NVIDIA's local benchmark harness. Nothing is uploaded or stored.

    Returns the rows of `pipeline score --format json`. `user` is the user who would submit the results, and `users` is
    a team of such users. With `check`, raises PipelineError where the command would exit 1.
    """
    require_unix()
    from pipeline.queries.connection import reading
    from pipeline.queries.score import ScoreOptions
    from pipeline.queries.score import score as run

    check_types(
        kernel=kernel, stack=stack, slowdown=slowdown, cases=cases, by_file=by_file, best_of=best_of, check=check
    )
    team = texts_of("users", users) + ([] if user is None else texts_of("user", user))
    asked = ScoreOptions(team, None if kernel is None else str(kernel), stack, cases, by_file, best_of, float(slowdown))
    is_several = isinstance(traces, Iterable) and not isinstance(traces, str | bytes | dict)
    try:
        with reading(data_dir_from(data_dir)) as warehouse:
            scores = run(warehouse, list(cast(Iterable[Trace], traces)) if is_several else [traces], asked)
    except OSError as error:
        raise PipelineError(spell_os_error(error)) from error
    if check:
        scores.check()
    return [{name: row[name] for name in scores.rows.columns} for row in scores.rows]


def run_as_job(data_dir: StrPath | None, command: str, work: Callable[["Job"], None]) -> Summary:
    from pipeline import log
    from pipeline.jobs.runner import run_job

    with log.collected() as warnings:
        try:
            with run_job(data_dir_from(data_dir), command) as job:
                work(job)
        except PipelineError as error:
            error.summary = error.summary and replace(error.summary, warnings=warnings)
            raise
        except OSError as error:  # Raised before the job had its lock. `run_job` converts later ones.
            raise PipelineError(spell_os_error(error)) from error
    return replace(job.summary(), warnings=warnings)


def _day(given: date | str, flag: str) -> datetime:
    """The start of the UTC day. A datetime, such as a scheduler passes, means the day that it falls in."""
    return day_of(str(moment_of(str(given), flag).date() if isinstance(given, datetime) else given), flag)
