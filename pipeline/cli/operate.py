"""The commands that tell an operator how the data directory is doing, and mend it."""

import sys
from collections import Counter
from typing import Annotated, Literal

import typer

from pipeline import log
from pipeline.cli import options
from pipeline.cli.options import BaseUrlOption, DataDirOption, FormatOption, RateOption, RetriesOption, TimeoutOption
from pipeline.config.settings import network_from
from pipeline.render.formats import Format
from pipeline.render.prometheus import metrics
from pipeline.render.rows import print_rows
from pipeline.render.summary import in_words
from pipeline.text.escaping import printable
from pipeline.text.formatting import counted
from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir

StatusFormat = Literal["table", "json", "csv", "markdown", "prometheus"]


def doctor(
    context: typer.Context,
    save: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep the findings and the public replies, for a bug report.")
    ] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    base_url: BaseUrlOption = None,
    rate: RateOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Try the API and this machine on a small sample, before the first ingest. A fault exits 1."""
    from pipeline.doctor.run import examine
    from pipeline.doctor.save import save_examination

    directory, network = options.data_dir_of(context), network_from(options.settings_of(context))
    folder = None if save is None else options.folder_of(save, "--save")
    if folder:
        folder.mkdir(parents=True, exist_ok=True)  # First, so that a bad folder fails before any request.
    examination = examine(directory, network)
    print_rows(("check", "result", "detail"), [(name, *row) for name, row in examination.verdicts.items()], format)
    if folder:
        save_examination(examination, folder)
        log.info(f"saved the findings and the public replies in {folder}")
    if faults := [name for name, verdict in examination.verdicts.items() if verdict.result == "fault"]:
        raise PipelineError(f"faults in: {', '.join(faults)}")


def status(
    context: typer.Context,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Exit 1 unless an ingest or backfill has succeeded this recently.")
    ] = None,
    format: Annotated[StatusFormat, typer.Option("--format", help="How to print the items.")] = "table",
    data_dir: DataDirOption = None,
) -> None:
    """Show freshness, the last job's outcome, coverage, quarantine and drift."""
    from pipeline.checks.status import Item, Status

    age = None if max_age is None else options.duration_of(max_age, "--max-age")
    state = Status(options.data_dir_of(context))
    alarm = None if age is None else state.alarm(age)
    if format == "prometheus":
        values = {item.item: item.value for item in state.items()}
        sys.stdout.writelines(metrics(values, is_healthy=None if age is None else not alarm))
    else:
        print_rows(Item._fields, state.items(), Format(format))
    if alarm:
        raise PipelineError(alarm)


def verify(
    context: typer.Context,
    backup: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also check that the archive has all that this backup has.")
    ] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Check every hash, digest and reference (a fault exits 1), and list differences from the source."""
    from pipeline.checks.verify import Finding, summed_up
    from pipeline.checks.verify import verify as run
    from warehouse.archive.line_log import REPAIR_ADVICE

    directory = options.data_dir_of(context)
    findings = list(run(directory, None if backup is None else DataDir(options.folder_of(backup, "--backup"))))
    print_rows(Finding._fields, summed_up(findings) if format is Format.TABLE else findings, format)
    if failed := {finding.check: finding.detail for finding in findings if finding.result == "fault"}:
        message = f"integrity faults in: {', '.join(failed)}"
        if failed.keys() & {"read log", "journal", "feed log", "documents", "provenance"}:
            message += f"; {REPAIR_ADVICE}"
        elif detail := failed.get("warehouse") or failed.get("published release"):
            message += f"; {detail}"
        elif "backup" in failed:
            message += (
                f"; the archive does not continue the one in {backup}. Restore from that backup, or start a new one"
            )
        raise PipelineError(message)


def repair(context: typer.Context, format: FormatOption = Format.TABLE, data_dir: DataDirOption = None) -> None:
    """Set damaged parts of the archive aside, list the reads that were lost, and rebuild."""
    from pipeline.jobs.losses import Loss
    from pipeline.jobs.repair import repair_archive
    from pipeline.jobs.runner import run_job

    def say(text: str) -> None:
        if format is Format.TABLE:
            print(printable(text))
        else:
            log.info(text)

    directory = options.data_dir_of(context)
    done = repair_archive(directory)
    if done.losses or format is not Format.TABLE:
        print_rows(Loss._fields, done.losses, format)
    if done.folder is None:
        say("The archive is sound." if done.needs_rebuild else "The archive is sound, and nothing was changed.")
    else:
        lost = Counter(loss.kind for loss in done.losses)
        say(f"Lost: {', '.join(counted(count, kind) for kind, count in lost.items()) or 'nothing'}.")
        say(f"The damaged files, as they were, and the list of losses are in {done.folder}.")
        if lost["read"] or lost["log line"]:
            say("The next ingest reads every kernel in full. Older rows need `backfill`, and files `load`, again.")
    if done.needs_rebuild:
        with run_job(directory, "repair") as job:
            pass
        say(in_words(job.summary(), directory.warehouse))
        log.job_ended(job.summary())
