"""Look up a source by name. The registry of parsers is slow to import, so it is the last resort."""

from sources import kernelindex, sol_execbench
from sources.source import Source

LEADERBOARD = sol_execbench.SOURCE  # The original publisher of the results. Other sources republish them.


def source_named(name: str) -> Source:
    for source in (LEADERBOARD, kernelindex.SOURCE):
        if source.name == name:
            return source
    from sources.registry import ADAPTERS

    return next(adapter.source for adapter in ADAPTERS if adapter.source.name == name)
