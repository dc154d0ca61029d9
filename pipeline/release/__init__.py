"""Build a warehouse from facts, and open the current warehouse. Both jobs and reading commands use this package."""
