"""Printing rows for people and for programs."""
