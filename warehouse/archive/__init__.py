"""The archive, from which all else is rebuilt: every reply and file that was read, and the logs of reads and jobs."""
