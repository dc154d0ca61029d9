"""Every source, without its adapters, which are slow to import."""

from sources import kernelindex, sol_execbench

LEADERBOARD = sol_execbench.SOURCE  # Whose results these are. The others republish them.
SOURCES = {source.name: source for source in (LEADERBOARD, kernelindex.SOURCE)}
