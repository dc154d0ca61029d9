"""The command line: each command runs a query or a job and prints it. Slow imports wait inside the commands."""
