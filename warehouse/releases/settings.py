"""The settings of every DuckDB connection."""

import os
import resource

_MOST_THREADS = 4
_BYTES_PER_THREAD = 256 * 10**6


def _threads() -> int:
    """Limit the threads to what memory allows. DuckDB's default is one per core, each with a stack and buffers."""
    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    affordable = (cap // _BYTES_PER_THREAD for cap in caps if cap != resource.RLIM_INFINITY)
    return max(1, min(_MOST_THREADS, os.cpu_count() or 1, *affordable))


OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "threads": _threads(),
    "async_threads": 0,  # The default is four per core, which a local file does not need.
}
