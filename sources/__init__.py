"""Adapters that fetch and parse each source. This package contains no SQL."""
