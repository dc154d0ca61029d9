"""A polite HTTP client: paced, retried, and within the limits."""
