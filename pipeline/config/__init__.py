"""Settings, the parsing of options, and whether `pipeline` is running as a command or as a library."""
