"""The adapter for the SOL-ExecBench API of NVIDIA."""
