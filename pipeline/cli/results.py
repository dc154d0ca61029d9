"""The commands about single results: submitted, on a board, or in a local trace."""

from typing import Annotated, Literal

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption, GpuOption, StackOption
from pipeline.queries import compare as comparing
from pipeline.queries import submission
from pipeline.queries.manifests import manifest_json
from pipeline.queries.references import find_reference, submission_of
from pipeline.queries.results import Scope, find_result
from pipeline.render.compare import print_comparison
from pipeline.render.formats import Format
from pipeline.render.manifests import print_manifest
from pipeline.render.rows import print_answer, print_records
from pipeline.render.submission import print_sharers, print_submission
from pipeline.render.terminal import print_prose
from schemas.errors import UsageError

KernelOption = Annotated[
    str | None, options.named("kernel", "The kernel of a result named by its user or by a board's id.")
]
NoteKind = Literal["reproduced", "could_not_reproduce", "environment_note", "regression_observed", "issue"]


def show(
    context: typer.Context,
    reference: Annotated[
        str,
        typer.Argument(
            metavar="RESULT", help="A submission's id or digest, a page's run id, a board's id, or USER@KERNEL."
        ),
    ],
    manifest: Annotated[bool, typer.Option("--manifest", help="Print only the manifests, as on its run page.")] = False,
    cite: Annotated[bool, typer.Option("--cite", help="Print only a citation.")] = False,
    kernel: KernelOption = None,
    gpu: GpuOption = None,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Show everything that is known of one result."""
    if manifest and cite:
        raise UsageError("choose one of --manifest and --cite")
    if manifest and format in (Format.CSV, Format.MARKDOWN):
        raise UsageError(f"--manifest prints JSON, not {format}")
    with options.warehouse_of(context) as warehouse:
        found = find_result(warehouse, reference, Scope(kernel, gpu, stack))
        if manifest:
            print_manifest(manifest_json(warehouse, found))
        elif cite:
            print_answer(submission.citation(warehouse, found), format, lambda rows: print_prose(rows[0]["citation"]))
        elif found.submission_id is None and not found.entry:
            print_answer(submission.sharers(warehouse, found), format, print_sharers)
        else:
            print_submission(submission.result_detail(warehouse, found), found.digest, format)


def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="An id, a digest, USER@KERNEL, or a user with --kernel.")],
    b: Annotated[
        str | None, typer.Argument(metavar="[B]", help="The same, or a user on A's kernel; by default first place.")
    ] = None,
    kernel: KernelOption = None,
    gpu: GpuOption = None,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Set two results side by side."""
    with options.warehouse_of(context) as warehouse:
        print_answer(comparing.compare(warehouse, a, b, Scope(kernel, gpu, stack)), format, print_comparison)


def score(
    context: typer.Context,
    traces: Annotated[
        list[str], typer.Argument(metavar="TRACE...", help="Files or folders that the harness wrote, or - for stdin.")
    ],
    users: Annotated[
        list[str] | None, options.named("user", "Who would submit; a new id will do. Repeat it for a team.")
    ] = None,
    kernel: Annotated[str | None, options.named("kernel", "The kernel, if the trace has another name for it.")] = None,
    cases: Annotated[bool, typer.Option("--cases", help="Show each case, the costliest first.")] = False,
    by_file: Annotated[bool, typer.Option("--by-file", help="Keep files apart that share a solution's name.")] = False,
    best_of: Annotated[
        bool, typer.Option("--best-of", help="Add a run that takes each case's fastest solution.")
    ] = False,
    slowdown: Annotated[float, typer.Option(metavar="X", help="Score at X times the measured latencies.")] = 1,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit 1 if a run fails or is under the bound, or if none improves on --user."),
    ] = False,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Score local harness traces and show the rank that they would take. Nothing is uploaded or stored."""
    from pipeline.queries.score import ScoreOptions
    from pipeline.queries.score import score as run
    from pipeline.render.score import print_scores

    asked = ScoreOptions(users or [], kernel, stack, cases, by_file, best_of, float(slowdown))
    with options.warehouse_of(context) as warehouse:
        scores = run(warehouse, traces, asked)
    print_answer(scores, format, print_scores)
    if check:
        scores.check()


def note(
    context: typer.Context,
    reference: Annotated[
        str, typer.Argument(metavar="ID_OR_DIGEST", help="A submission's id, or one of its digests; a prefix will do.")
    ],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you observed.")],
    kind: Annotated[NoteKind, typer.Option(help="What kind of note it is.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Keep a local attestation or problem report on a submission. It changes no rank or digest."""
    from pipeline.jobs.note import keep_note
    from schemas.logs import Note
    from warehouse.releases.exports import refuse_export

    refuse_export(options.data_dir_of(context))
    if not options.valid_text(text, "the note").strip():
        raise UsageError("the note is empty")
    # Look up the submission before the job starts, so that a mistyped id is not logged as a failed job.
    with options.warehouse_of(context) as warehouse:
        submission_id = submission_of(find_reference(warehouse, reference))
        [row] = warehouse.select("submissions", "run_digest", submission_id=submission_id)
    note = Note(submission_id=submission_id, run_digest=row["run_digest"], kind=kind, text=text)
    noted_at = keep_note(options.data_dir_of(context), note)
    if format is Format.TABLE:
        print(f"Noted on submission {submission_id}: {kind}. `pipeline show {submission_id}` lists its notes.")
        return
    with options.warehouse_of(context) as warehouse:
        print_records(warehouse.select("notes", noted_at=noted_at), format)
