"""`pipeline doctor`: test our assumptions about the API, on a small sample of its replies, and about this machine."""
