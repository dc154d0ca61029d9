"""The adapter for the SOL-ExecBench API of NVIDIA."""

from sources.source import Source

_HOME_URL = "https://research.nvidia.com/benchmarks/sol-execbench"
DEFAULT_BASE_URL = f"{_HOME_URL}/api"
SOURCE = Source(
    name="sol-execbench",
    title="NVIDIA SOL-ExecBench",
    short_title="SOL-ExecBench",
    publisher="NVIDIA",
    home_url=_HOME_URL,
    result_url=DEFAULT_BASE_URL + "/submissions/{submission_id}",
    is_republisher=False,
)
