"""The commands that fill the warehouse."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipeline import api
from pipeline.cli import options
from pipeline.cli.options import BaseUrlOption, DataDirOption, RateOption, RetriesOption, TimeoutOption
from pipeline.render.formats import Format
from pipeline.render.summary import print_row, print_summary
from schemas.errors import ExitCode, PipelineError
from schemas.summary import Summary

SummaryFormatOption = Annotated[Format, typer.Option("--format", help="How to print the job's summary.")]
KernelsOption = Annotated[
    list[str] | None, options.named("kernel", "Only this kernel: its id, name or a part of it. Repeatable.")
]


def ingest(
    context: typer.Context,
    kernel: KernelsOption = None,
    full: Annotated[bool, typer.Option("--full", help="Re-read everything now.")] = False,
    max_age: Annotated[str, typer.Option(metavar="AGE", help="Re-read each kernel in full within this time.")] = "24h",
    format: SummaryFormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    base_url: BaseUrlOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Bring the warehouse up to date from the API. This is the cron job."""
    settings = options.settings_of(context)
    _run(context, format, partial(api.ingest, kernels=kernel or (), full=full, max_age=max_age, **settings))


def backfill(
    context: typer.Context,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="The first UTC day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DAY", help="The last UTC day, included.")] = None,
    kernel: KernelsOption = None,
    source: Annotated[api.Source, typer.Option(help="Where to fetch from.")] = "sol-execbench",
    format: SummaryFormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    base_url: BaseUrlOption = None,
    kernelindex_url: options.KernelIndexUrlOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Fetch history. If it is interrupted, the same command resumes it."""
    job = partial(api.backfill, since=since, until=until, kernels=kernel or (), source=source)
    _run(context, format, partial(job, **options.settings_of(context)))


def load(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="PATH_OR_URL...", help="Files, folders or URLs.")],
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="When they were read from the source.")] = None,
    format: SummaryFormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Load saved API replies, KernelIndex run pages and exports, recognised by their content."""
    _run(context, format, partial(api.load, paths, as_of=as_of, **options.settings_of(context)))


def merge(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A data directory, or its archive alone.")],
    include_private: Annotated[bool, typer.Option("--include-private", help="Take its private rows too.")] = False,
    format: SummaryFormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Copy another data directory's archive into this one, with its read times and notes. DIR is only read."""
    from pipeline.jobs.merge import merge as run
    from pipeline.jobs.merge import mergeable

    other = mergeable(options.folder_of(folder, "merge"), options.data_dir_of(context))
    work = partial(run, other=other, include_private=include_private)
    _run(context, format, partial(api.run_as_job, command="merge", work=work))


def rebuild(context: typer.Context, format: SummaryFormatOption = Format.TABLE, data_dir: DataDirOption = None) -> None:
    """Build the whole warehouse anew from the archive, offline."""
    from warehouse.releases.reader import NoWarehouseError

    directory = options.data_dir_of(context)
    if not directory.read_log.exists() and not directory.is_export():
        raise NoWarehouseError(directory)
    # There is no work to pass: `run_job` itself replays the whole archive for a job named "rebuild".
    _run(context, format, partial(api.run_as_job, command="rebuild", work=lambda _job: None))


def refresh(context: typer.Context, data_dir: DataDirOption = None) -> None:
    """Update the warehouse from the archive's finished jobs, as after `git pull`. Never writes to the archive."""
    from pipeline.jobs.runner import refresh as run

    directory = options.data_dir_of(context)
    print(f"Published {directory.warehouse}." if run(directory) else f"{directory.warehouse} is up to date.")


def demo(context: typer.Context, data_dir: DataDirOption = None) -> None:
    """Ingest synthetic data from a local imitation of the API, offline, into a separate directory: DIR-demo."""
    from pipeline.demo.run import run_demo

    # Under `make demo` the program is not on the PATH, so the commands that the demo suggests need its path.
    script = Path(sys.argv[0])
    is_off_path = script.name == "pipeline" and shutil.which("pipeline") != str(script)
    run_demo(options.data_dir_of(context), str(script) if is_off_path else "pipeline")


def _run(context: typer.Context, format: Format, job: Callable[[Path], Summary]) -> None:
    directory = options.data_dir_of(context)
    try:
        summary = job(directory.root)
    except PipelineError as error:
        if error.summary and format is not Format.TABLE:
            print_row(error.summary, format)
        raise
    print_summary(summary, directory.warehouse, format)
    raise typer.Exit(ExitCode.PARTIAL if summary.outcome == "partial" else ExitCode.DONE)
