"""The truth: every document that was read, the log of reads, the journal of jobs, and where they lie."""
