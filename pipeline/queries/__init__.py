"""The answers as data, for the commands and the report. Nothing here prints; the figures come from views and macros."""
