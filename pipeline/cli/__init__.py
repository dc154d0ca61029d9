"""The command line. Modules here import the heavy ones inside each command, so that short commands start fast."""
