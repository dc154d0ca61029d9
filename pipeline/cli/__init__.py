"""The command line. Each command runs a query or a job and prints the result; slow imports are inside the commands."""
