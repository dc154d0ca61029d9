"""Queries for the commands and the report. They print nothing, and take their figures from SQL views and macros."""
