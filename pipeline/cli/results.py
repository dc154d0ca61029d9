"""The commands about single results: submitted, on a board, or in a local trace."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption, GpuOption, StackOption
from pipeline.render.formats import Format
from schemas.errors import UsageError

ReferenceArgument = Annotated[
    str, typer.Argument(metavar="ID_OR_DIGEST", help="A submission's id, or one of its digests; a prefix will do.")
]


class NoteKind(StrEnum):
    REPRODUCED = "reproduced"
    COULD_NOT_REPRODUCE = "could_not_reproduce"
    ENVIRONMENT_NOTE = "environment_note"
    REGRESSION_OBSERVED = "regression_observed"
    ISSUE = "issue"


def show(
    context: typer.Context,
    reference: ReferenceArgument,
    manifest: Annotated[bool, typer.Option("--manifest", help="Print only the manifests, as on its run page.")] = False,
    cite: Annotated[bool, typer.Option("--cite", help="Print only a citation.")] = False,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Show everything that is known of one submission."""
    from pipeline.answers.show import print_citation, print_manifests, print_submission

    if manifest and cite:
        raise UsageError("choose one of --manifest and --cite")
    if manifest and format in (Format.CSV, Format.MARKDOWN):
        raise UsageError(f"--manifest prints JSON, not {format}")
    with options.warehouse_of(context) as connection:
        if manifest:
            print_manifests(connection, reference)
        elif cite:
            print_citation(connection, reference, format)
        else:
            print_submission(connection, reference, format)


def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="An id, a digest, USER@KERNEL, or a user with --kernel.")],
    b: Annotated[
        str | None, typer.Argument(metavar="[B]", help="The same, or a user on A's kernel; by default first place.")
    ] = None,
    kernel: Annotated[
        str | None, typer.Option("--kernel", metavar="KERNEL", help="The kernel of a result named by its user.")
    ] = None,
    gpu: GpuOption = None,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Set two results side by side."""
    from pipeline.answers.compare import Scope, print_comparison

    with options.warehouse_of(context) as connection:
        print_comparison(connection, a, b, Scope(kernel, gpu, stack), format)


def score(
    context: typer.Context,
    traces: Annotated[list[Path], typer.Argument(metavar="TRACE...", help="Files that the harness wrote.")],
    cases: Annotated[bool, typer.Option("--cases", help="Show each case, the costliest first.")] = False,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Score local harness traces and show the rank that they would take. Nothing is uploaded or stored."""
    from pipeline.answers.score import print_scores

    with options.warehouse_of(context) as connection:
        print_scores(connection, traces, stack, cases, format)


def note(
    context: typer.Context,
    reference: ReferenceArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you observed.")],
    kind: Annotated[NoteKind, typer.Option(help="What kind of note it is.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Keep a local attestation or problem report on a submission. It changes no rank or digest."""
    from pipeline.answers.notes import add_note

    if not options.valid_text(text, "the note").strip():
        raise UsageError("the note is empty")
    add_note(options.data_dir_of(context), reference, kind.value, text, format)
