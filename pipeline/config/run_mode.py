"""Whose process this is. As the `pipeline` program we own its streams and signals, and as a library neither."""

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
