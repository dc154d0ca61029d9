"""The `pipeline` program: its commands, and the turning of failures into one line and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from pipeline import log
from pipeline.cli import ask, fill, follow, operate, options, results, share
from pipeline.cli.memory import within_memory
from pipeline.config.run_mode import as_program
from pipeline.config.system import require_unix
from pipeline.text.escaping import ASCII_SUBSTITUTES
from pipeline.text.formatting import spell_os_error
from schemas.errors import ExitCode, PipelineError, ReportedError
from schemas.version import __version__
from sources.known import LEADERBOARD

# A job makes millions of small objects and few cycles. At Python's default threshold, garbage collection takes seconds.
_ALLOCATIONS_PER_COLLECTION = 100_000

# No pretty exceptions: they print local variables, and the token may be among them.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _register(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_register("Fill the warehouse", fill.ingest, fill.backfill, fill.load, fill.merge, fill.refresh, fill.demo)
_register("Ask", ask.sql, ask.kernel, ask.board, ask.standings, ask.headroom, ask.changes)
_register("Ask", results.show, results.compare, results.score, results.note)
_register("Follow", follow.feed, follow.notify)
_register("Share", share.report, share.export)
_register("Operate", operate.doctor, operate.status, operate.verify, operate.repair, fill.rebuild)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"pipeline {__version__}")
        raise typer.Exit


@app.callback(help=f"A checkable DuckDB record of the {LEADERBOARD.title} leaderboard. Try `pipeline demo` first.")
def program(
    data_dir: options.DataDirOption = None,
    base_url: options.BaseUrlOption = None,
    kernelindex_url: options.KernelIndexUrlOption = None,
    rate: options.RateOption = None,
    retries: options.RetriesOption = None,
    timeout: options.TimeoutOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Declare the options that come before a command's name. The commands read their values from Typer's context."""


@as_program()
def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=ASCII_SUBSTITUTES)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        try:
            require_unix()
            with within_memory():
                app(arguments, prog_name="pipeline")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Point stdout at /dev/null, or Python's flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(ExitCode.FAILED)
    except PipelineError as error:
        failure = None if isinstance(error, ReportedError) else str(error)
        if error.summary:
            log.job_ended(error.summary, failure)
        elif failure:
            log.error(failure)
        sys.exit(error.exit_code)
    except OSError as error:
        log.error(spell_os_error(error))
        sys.exit(ExitCode.FAILED)
