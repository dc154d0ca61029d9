"""Running under a cap on memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from schemas.errors import PipelineError

_M_ARENA_MAX = -8  # From glibc's malloc.h.


@contextmanager
def within_memory() -> Iterator[None]:
    """Wherever memory runs out, the command fails in one line."""
    import resource  # Not at the top, so that on Windows the program can start and say what it needs.

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        # glibc reserves 64 MB of addresses for each thread, and `ulimit -v` counts them although they are never used.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    try:
        yield
    except Exception as error:
        duckdb = sys.modules.get("duckdb")  # Slow to import, and `--help` does without it.
        if isinstance(error, MemoryError) or (duckdb and isinstance(error, duckdb.OutOfMemoryException)):
            raise PipelineError("out of memory: give the command more, and run it again") from error
        raise
