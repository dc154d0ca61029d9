"""The commands that tell an operator how the data directory is doing."""

from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption
from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from schemas.errors import PipelineError


def status(
    context: typer.Context,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Exit 1 unless an ingest or backfill has succeeded this recently.")
    ] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Show freshness, the last job's outcome, coverage, quarantine and drift."""
    from pipeline.checks.status import Item, Status

    age = None if max_age is None else options.duration_of(max_age, "--max-age")
    state = Status(options.data_dir_of(context))
    print_rows(Item._fields, state.items(), format)
    if age is not None and (alarm := state.alarm(age)):
        raise PipelineError(alarm)


def verify(context: typer.Context, format: FormatOption = Format.TABLE, data_dir: DataDirOption = None) -> None:
    """Check every hash, digest and reference (a fault exits 1), and list differences from the source."""
    from pipeline.checks.verify import Finding
    from pipeline.checks.verify import verify as run

    findings = list(run(options.data_dir_of(context)))
    print_rows(Finding._fields, findings, format)
    if failed := dict.fromkeys(finding.check for finding in findings if finding.result == "fault"):
        raise PipelineError(f"integrity faults in: {', '.join(failed)}")
