"""The commands that fill the warehouse."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import (
    BaseUrlOption,
    DataDirOption,
    KernelIndexUrlOption,
    RateOption,
    RetriesOption,
    TimeoutOption,
)
from schemas.errors import UsageError

if TYPE_CHECKING:
    from pipeline.jobs.job import Job

KernelsOption = Annotated[
    list[str] | None,
    typer.Option("--kernel", metavar="KERNEL", help="Only this kernel: its id, name or a part of it. Repeatable."),
]


class Source(StrEnum):
    SOL_EXECBENCH = "sol-execbench"
    KERNELINDEX = "kernelindex"


def ingest(
    context: typer.Context,
    kernel: KernelsOption = None,
    full: Annotated[bool, typer.Option("--full", help="Re-read everything now.")] = False,
    max_age: Annotated[str, typer.Option(metavar="AGE", help="Re-read each kernel in full within this time.")] = "24h",
    data_dir: DataDirOption = None,
    base_url: BaseUrlOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Bring the warehouse up to date from the API. This is the cron job."""
    from pipeline.jobs.ingest import ingest as run

    age, network = options.duration_of(max_age, "--max-age"), options.network_of(context)
    with job_of(context) as job:
        run(job, network, kernel or (), timedelta(0) if full else age)


def backfill(
    context: typer.Context,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="The first UTC day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DAY", help="The last UTC day, included.")] = None,
    kernel: KernelsOption = None,
    source: Annotated[Source, typer.Option(help="Where to fetch from.")] = Source.SOL_EXECBENCH,
    data_dir: DataDirOption = None,
    base_url: BaseUrlOption = None,
    kernelindex_url: KernelIndexUrlOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Fetch history. If it is interrupted, the same command resumes it."""
    from pipeline.jobs.backfill import backfill_from_api, backfill_from_kernelindex
    from schemas.logs import Period

    first = options.day_of(since, "--since") if since else datetime.min
    last = options.day_of(until, "--until") if until else datetime.max
    if first > last:
        raise UsageError(f"--since {since} is after --until {until}")
    end = last + min(timedelta(days=1), datetime.max - last)
    period = Period(start=first, end=end) if since or until else None
    run = backfill_from_api if source is Source.SOL_EXECBENCH else backfill_from_kernelindex
    network = options.network_of(context)
    with job_of(context) as job:
        run(job, network, kernel or (), period)


def load(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="PATH_OR_URL...", help="Files, folders or URLs.")],
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="When they were read from the source.")] = None,
    data_dir: DataDirOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Load saved API replies, KernelIndex run pages and exports, recognised by their content."""
    from pipeline.jobs.load import load as run

    moment, network = options.moment_of(as_of, "--as-of") if as_of else None, options.network_of(context)
    with job_of(context) as job:
        run(job, paths, network, moment)


def merge(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A data directory, or its archive alone.")],
    include_private: Annotated[bool, typer.Option("--include-private", help="Take its private rows too.")] = False,
    data_dir: DataDirOption = None,
) -> None:
    """Take in what another collector has read, with its read times and notes. DIR is only read."""
    from pipeline.jobs.merge import merge as run
    from pipeline.jobs.merge import mergeable

    other = mergeable(options.folder_of(folder, "merge"), options.data_dir_of(context))
    with job_of(context) as job:
        run(job, other, include_private=include_private)


def rebuild(context: typer.Context, data_dir: DataDirOption = None) -> None:
    """Build the whole warehouse anew from the archive, offline."""
    from warehouse.releases.reader import NoWarehouseError

    directory = options.data_dir_of(context)
    if not directory.read_log.exists():
        raise NoWarehouseError(directory)
    with job_of(context):
        pass  # A job of this name starts from the archive instead of the last release.


def demo(context: typer.Context, data_dir: DataDirOption = None) -> None:
    """Ingest synthetic data from a local stand-in, offline, into a separate directory: DIR-demo."""
    from pipeline.demo.run import run_demo

    # Under `make demo` the program is not on the PATH, so the suggestions must spell out where it is.
    script = Path(sys.argv[0])
    is_off_path = script.name == "pipeline" and shutil.which("pipeline") != str(script)
    run_demo(options.data_dir_of(context), str(script) if is_off_path else "pipeline")


@contextmanager
def job_of(context: typer.Context) -> Iterator["Job"]:
    """Run the body as a job named after the command; then print its summary and exit with its code."""
    from pipeline.jobs.runner import run_job

    with run_job(options.data_dir_of(context), str(context.info_name)) as job:
        yield job
    print(job.summary())
    raise typer.Exit(job.exit_code)
