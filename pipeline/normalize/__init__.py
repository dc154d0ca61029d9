"""Turn parsed records into rows of the fact tables and into manifests, skipping what is already known."""
