"""The commands that write: each holds the lock, archives what it reads, and publishes if there is news."""
