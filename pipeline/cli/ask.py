"""The commands that ask about the whole leaderboard."""

import sys
from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption, GpuOption, StackOption
from pipeline.queries import changes as news
from pipeline.queries import rankings
from pipeline.queries.kernel import describe_kernel
from pipeline.queries.rankings import HeadroomOrder
from pipeline.render.changes import print_changes
from pipeline.render.formats import Format
from pipeline.render.kernel import print_kernel
from pipeline.render.rankings import print_board, print_headroom, print_standings
from pipeline.render.rows import print_answer, print_rows
from pipeline.render.terminal import print_plan
from schemas.errors import UsageError

_COLLECTIONS = "l1, l2, quant, flashinfer-bench or all"
_USER = "id, current or former name, or a part of one"

AsOfOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="The ranks at this time. A date alone means the end of that UTC day.")
]
KernelArgument = Annotated[
    str, typer.Argument(metavar="KERNEL", help="The kernel's id, name or a part of it, L2/035, or its board's address.")
]
LimitOption = Annotated[int, options.limit("Only the first N; 0 for all.")]


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One statement, or - to read it from stdin.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Query the warehouse, read-only. `pipeline sql "show tables"` lists the views."""
    from pipeline.queries.sql import run_query

    if query == "-":
        from sources.files.encoding import decode

        query = decode(sys.stdin.buffer.read())
    query = options.valid_text(query, "the query")
    with options.warehouse_of(context) as warehouse, run_query(warehouse.connection, query) as result:
        if result.is_plan and format is Format.TABLE:
            print_plan(plan for _, plan in result.rows)
        else:
            print_rows(result.columns, result.rows, format)


def kernel(
    context: typer.Context,
    name: KernelArgument,
    gpu: GpuOption = None,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Describe one kernel: its inputs and outputs, what first and tenth place take, and its cases."""
    with options.warehouse_of(context) as warehouse:
        print_answer(describe_kernel(warehouse, name, gpu, stack), format, print_kernel)


def board(
    context: typer.Context,
    kernel: KernelArgument,
    limit: LimitOption = 0,
    gpu: GpuOption = None,
    stack: StackOption = None,
    as_of: AsOfOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Rank each user's best result on one kernel."""
    moment = None if as_of is None else options.end_of(as_of, "--as-of")
    with options.warehouse_of(context) as warehouse:
        print_answer(rankings.board(warehouse, kernel, gpu, stack, moment, limit), format, print_board)


def standings(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[COLLECTION]", help=f"{_COLLECTIONS}; by default all.")] = None,
    collection: Annotated[str | None, typer.Option(metavar="NAME", help="The same as COLLECTION.")] = None,
    limit: LimitOption = 0,
    gpu: GpuOption = None,
    stack: StackOption = None,
    as_of: AsOfOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Rank the users over a whole collection."""
    if name and collection and name != collection:
        raise UsageError(f"name one collection, not both {name!r} and {collection!r}")
    moment = None if as_of is None else options.end_of(as_of, "--as-of")
    with options.warehouse_of(context) as warehouse:
        answer = rankings.standings(warehouse, name or collection, gpu, stack, moment, limit)
        print_answer(answer, format, print_standings)


def headroom(
    context: typer.Context,
    users: Annotated[
        list[str] | None,
        typer.Argument(metavar="[USER]...", help=f"The user's {_USER}. Several are one team; none is a newcomer."),
    ] = None,
    collection: Annotated[str | None, typer.Option(metavar="NAME", help=f"Only {_COLLECTIONS}.")] = None,
    attempted: Annotated[bool, typer.Option("--attempted", help="Only where the user is ranked.")] = False,
    sort: Annotated[
        HeadroomOrder, typer.Option(help="First the greatest gain, or the smallest cut in latency that gains a place.")
    ] = HeadroomOrder.GAIN,
    limit: LimitOption = 0,
    gpu: GpuOption = None,
    stack: StackOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """Show where a user has the most points to gain, and what latency it would take."""
    with options.warehouse_of(context) as warehouse:
        answer = rankings.headroom(
            warehouse, users or [], collection, gpu, stack, order=sort, only_attempted=attempted, limit=limit
        )
        print_answer(answer, format, print_headroom)


def changes(
    context: typer.Context,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="From this UTC day or time on.")] = None,
    users: Annotated[list[str] | None, options.named("user", f"Only this user's: {_USER}. May be repeated.")] = None,
    limit: Annotated[int | None, options.limit("Only the newest N; 0 for all. A table without --since has 50.")] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """List new records, who passed whom, disqualifications, renames and moved bounds."""
    start = None if since is None else options.moment_of(since, "--since")
    if limit is None and since is None and format is Format.TABLE:
        limit = options.TABLE_ROWS
    with options.warehouse_of(context) as warehouse:
        print_answer(news.changes(warehouse, start, users or [], limit), format, print_changes)
