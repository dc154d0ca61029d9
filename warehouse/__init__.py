"""Storage: the archive of raw data, the DuckDB files that are built from it, and their SQL. It makes no HTTP calls."""
