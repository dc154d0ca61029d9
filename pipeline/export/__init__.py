"""Files for other programs, and what the report shares with them: the privacy filter and the output folder."""
