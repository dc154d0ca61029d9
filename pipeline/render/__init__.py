"""Printing answers: for people on a terminal, and as JSON, CSV or Markdown. Nothing here queries."""
