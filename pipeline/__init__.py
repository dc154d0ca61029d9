"""Normalizing, the jobs, the command line, the report and the demo."""
