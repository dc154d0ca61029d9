"""Build a warehouse from rows parsed out of the archive, and open the current warehouse, for jobs and for queries."""
