"""The commands that write. Each locks the data directory, archives what it reads, and publishes any changes."""
