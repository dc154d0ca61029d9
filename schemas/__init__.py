"""The data models that the other packages share, and canonical JSON and its hashes. This package does no I/O."""
