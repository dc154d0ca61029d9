"""Adapters that fetch and parse each source. No SQL."""
