"""Values and names as people read and type them. Imports nothing else of `pipeline`."""
