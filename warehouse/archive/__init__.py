"""The archive, from which all else is rebuilt: every document that was read, and the logs of reads and jobs."""
