"""The commands that tell people and programs what is new."""

import os
from typing import Annotated

import typer

from pipeline import log
from pipeline.cli import options
from pipeline.cli.options import DataDirOption, FormatOption, TimeoutOption
from pipeline.config.settings import timeout_from
from pipeline.queries import feed as events
from pipeline.render.feed import print_feed
from pipeline.render.formats import Format
from pipeline.render.rows import print_answer, print_json
from pipeline.text.formatting import counted
from warehouse.feed.kinds import NAMES

UsersOption = Annotated[
    list[str] | None, options.named("user", "Only what happened to this user, or was caused by them. Repeatable.")
]
KernelsOption = Annotated[list[str] | None, options.named("kernel", "Only what happened on this kernel. Repeatable.")]
KindsOption = Annotated[list[str] | None, options.named("kind", f"Only one of {NAMES}. Repeatable.")]
TopOption = Annotated[
    int | None,
    typer.Option("--top", metavar="N", min=1, max=10**9, help="Of changes of rank, only those in the first N places."),
]


def feed(
    context: typer.Context,
    after: Annotated[
        int | None, typer.Option(metavar="CURSOR", min=0, max=2**63 - 1, help="Only the events after this one.")
    ] = None,
    users: UsersOption = None,
    kernels: KernelsOption = None,
    kinds: KindsOption = None,
    top: TopOption = None,
    limit: Annotated[int | None, options.limit("Only the next N, or without --after the newest; 0 for all.")] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
) -> None:
    """List records, changes of rank, disqualifications and other news, in the order in which they were found."""
    if limit is None and after is None and format is Format.TABLE:
        limit = options.TABLE_ROWS
    with options.warehouse_of(context) as warehouse:
        filters = events.find_filters(warehouse, users or [], kernels or [], kinds or [], top)
        answer = events.feed(warehouse, after or 0, filters, limit, newest=after is None)
        print_answer(answer, format, print_feed)


def notify(
    context: typer.Context,
    users: UsersOption = None,
    kernels: KernelsOption = None,
    kinds: KindsOption = None,
    top: TopOption = None,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Also post when `status --max-age AGE` starts or stops failing.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the message, and change nothing.")] = False,
    data_dir: DataDirOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Post what is new in the feed to PIPELINE_WEBHOOK_URL: a chat, a mailbox or a program."""
    from pipeline.notify.failures import VARIABLE
    from pipeline.notify.receiver import receiver_at
    from pipeline.notify.run import FilterOptions
    from pipeline.notify.run import notify as run
    from warehouse.releases.exports import refuse_export

    directory = options.data_dir_of(context)
    refuse_export(directory)
    receiver = receiver_at(os.environ.get(VARIABLE, ""))
    seconds = timeout_from(options.settings_of(context)["timeout"])
    age = None if max_age is None else options.duration_of(max_age, "--max-age")
    filters = FilterOptions(users or [], kernels or [], kinds or [], top)
    message, is_first = run(directory, receiver, filters, age, seconds, is_dry_run=dry_run)
    if dry_run:
        if message.is_empty:
            log.info("nothing to post: the first call starts from now" if is_first else "nothing to post")
        else:
            print_json([receiver.preview(message), "\n"])
        return
    if message.health and message.health.has_changed:
        print(f"Posted that the collector {'needs attention' if message.health.alarm else 'is working again'}.")
    if is_first:
        print("This is the first call for this webhook and these filters. The next one posts what is new from now on.")
    elif message.event_count:
        print(f"Posted {counted(message.event_count, 'event')}.")
    elif message.is_empty:
        print("Nothing to post.")
