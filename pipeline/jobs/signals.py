"""Turn SIGTERM and Ctrl-C into an ordinary failure, so that a job cleans up and records how it ended."""

import signal
import threading
from types import FrameType
from typing import Self

from pipeline.config.run_mode import is_program
from schemas.errors import PipelineError

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Termination:
    def __init__(self) -> None:
        self.failure: PipelineError | None = None
        self._is_ignoring = False

    def __enter__(self) -> Self:
        # Only the main thread may set handlers.
        is_ours = is_program() and threading.current_thread() is threading.main_thread()
        self._previous = {number: signal.signal(number, self._handle) for number in _SIGNALS if is_ours}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def ignore(self) -> None:
        self._is_ignoring = True

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if not self._is_ignoring:
            name = signal.Signals(number).name
            self.failure = PipelineError(f"stopped by {name}; what was read is archived, and the next job takes it up")
            # Do not raise `self.failure`: code that handles one bad kernel or file might catch a PipelineError.
            raise KeyboardInterrupt
