"""Keep NVIDIA's SOL-ExecBench leaderboard in DuckDB. Notebooks and schedulers can call this package directly:

    summary = pipeline.ingest("data")
    with pipeline.connect("data") as connection:
        connection.sql("from leaderboard where rank = 1").show()

The names below are the public ones. The submodules may change in any release.
"""

from pipeline.api import backfill, connect, ingest, load, score
from schemas.errors import BusyError, PipelineError, UsageError
from schemas.summary import Summary
from schemas.version import __version__

__all__ = [
    "BusyError",
    "PipelineError",
    "Summary",
    "UsageError",
    "__version__",
    "backfill",
    "connect",
    "ingest",
    "load",
    "score",
]
