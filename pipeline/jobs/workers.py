"""Run tasks on a few threads, and hand their results to the calling thread as they finish."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

_LOOKAHEAD = 4  # Tasks queued beyond the running ones, so that threads go on while the caller waits for the disk.

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_concurrently(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[tuple[Task, Result]]:
    """Unlike a ThreadPoolExecutor, this never delays the program's exit or runs far ahead of the caller."""
    waiting: queue.SimpleQueue[int | None] = queue.SimpleQueue()  # Indexes of tasks. None ends a thread.
    finished: queue.SimpleQueue[tuple[Task, Result] | BaseException] = queue.SimpleQueue()

    def serve() -> None:
        while (index := waiting.get()) is not None:
            try:
                finished.put((tasks[index], work(tasks[index])))
            except BaseException as error:
                finished.put(error)

    ahead = min(threads + _LOOKAHEAD, len(tasks))
    for index in range(ahead):
        waiting.put(index)
    with ExitStack() as cleanup:
        for _ in range(min(threads, len(tasks))):
            threading.Thread(target=serve, daemon=True).start()
            cleanup.callback(waiting.put, None)
        for upcoming in range(ahead, ahead + len(tasks)):
            outcome = finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            if upcoming < len(tasks):
                waiting.put(upcoming)
            yield outcome
