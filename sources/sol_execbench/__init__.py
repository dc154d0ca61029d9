"""The adapter for the SOL-ExecBench API of NVIDIA."""

DEFAULT_BASE_URL = "https://research.nvidia.com/benchmarks/sol-execbench/api"
