"""Formatting values for people, and matching the names that they type. Imports nothing else from `pipeline`."""
