"""Turn parsed records into rows of the base tables and JSON descriptions of results, skipping data already stored."""
