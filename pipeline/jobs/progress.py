"""Show progress and the time left: as a bar on a terminal, and otherwise as a log line every few seconds."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from pipeline import log
from pipeline.config.run_mode import is_program

_SECONDS_BETWEEN_LINES = 10

Item = TypeVar("Item")


def tracked(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    has_bar = is_program() and sys.stderr.isatty() and total > 1
    return _with_bar(items, total, what) if has_bar else _with_lines(items, total, what)


def _with_bar(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    from rich import progress
    from rich.console import Console

    columns = (what, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), "left")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total)


def _with_lines(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - reported >= _SECONDS_BETWEEN_LINES and done < total:
            reported = now
            log.info(
                what, done=done, total=total, estimated_seconds_left=round((now - started) / done * (total - done))
            )
