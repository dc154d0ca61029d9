"""The commands that tell people and programs what is new."""

from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption
from pipeline.queries import feed as events
from pipeline.queries.lookup import find_users
from pipeline.render.feed import print_feed
from pipeline.render.formats import Format
from pipeline.render.rows import print_answer

_TABLE_ROWS = 50

UsersOption = Annotated[
    list[str] | None,
    typer.Option("--user", metavar="USER", help="Only what happened to this user, or was caused by them. Repeatable."),
]


def feed(
    context: typer.Context,
    after: Annotated[
        int | None, typer.Option(metavar="CURSOR", min=0, max=2**63 - 1, help="Only the events after this one.")
    ] = None,
    users: UsersOption = None,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=10**9, help="Only the next N, or without --after the newest; 0 for all."),
    ] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """List what the pipeline learned, in that order: records, changes of rank, disqualifications and more."""
    if limit is None and after is None and format is Format.TABLE:
        limit = _TABLE_ROWS
    with options.warehouse_of(context) as warehouse:
        answer = events.feed(warehouse, after or 0, find_users(warehouse, users or []), limit, newest=after is None)
        print_answer(answer, format, print_feed)
