"""Whether we run as the `pipeline` program or as a library. Only the program may print logs and handle signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_program = ContextVar("is_program", default=False)


def is_program() -> bool:
    return _is_program.get()


@contextmanager
def as_program() -> Iterator[None]:
    token = _is_program.set(True)
    try:
        yield
    finally:
        _is_program.reset(token)
