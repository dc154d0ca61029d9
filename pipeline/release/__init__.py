"""Building a warehouse from facts, and opening the current one. Jobs and readers both need these."""
