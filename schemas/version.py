"""The version of the project, here because every package may import it."""

__version__ = "0.2.0"
