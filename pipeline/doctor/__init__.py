"""`pipeline doctor`: which of our assumptions hold of the API and of this machine, from a small sample."""
