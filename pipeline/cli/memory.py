"""Running under a cap on memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from schemas.errors import PipelineError

_M_ARENA_MAX = -8  # From glibc's malloc.h.


@contextmanager
def within_memory() -> Iterator[None]:
    """Turn running out of memory, in Python or in DuckDB, into a one-line error."""
    import resource  # Not at the top, so that on Windows the program can start and say what it needs.

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        # glibc reserves a 64 MB arena for each thread, which counts against `ulimit -v` even if unused. Allow only one.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    try:
        yield
    except Exception as error:
        duckdb = sys.modules.get("duckdb")  # Not imported here, as that would slow down `--help`.
        if isinstance(error, MemoryError) or (duckdb and isinstance(error, duckdb.OutOfMemoryException)):
            raise PipelineError("out of memory: give the command more, and run it again") from error
        raise
