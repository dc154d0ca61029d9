"""The sources, without importing their adapters, which is slow, unless it takes that to find one."""

from sources import kernelindex, sol_execbench
from sources.source import Source

LEADERBOARD = sol_execbench.SOURCE  # Whose results these are. The others republish them.


def source_named(name: str) -> Source:
    for source in (LEADERBOARD, kernelindex.SOURCE):
        if source.name == name:
            return source
    from sources.registry import ADAPTERS

    return next(adapter.source for adapter in ADAPTERS if adapter.source.name == name)
