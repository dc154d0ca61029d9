"""Failures that reach the user as one line, and the documented exit codes."""

from enum import IntEnum

from schemas.summary import Summary


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    PARTIAL = 3
    BUSY = 75


class PipelineError(Exception):
    """A failure whose message says all that the user needs."""

    exit_code = ExitCode.FAILED
    summary: Summary | None = None  # Set if the failure ended a job that had already begun.


class ReportedError(PipelineError):
    """The command failed, and its causes have already been printed."""


class UsageError(PipelineError):
    exit_code = ExitCode.USAGE


class BusyError(PipelineError):
    """Another job holds the lock."""

    exit_code = ExitCode.BUSY


class BadDocumentError(PipelineError):
    """A whole file or reply cannot be read. The message gives the cause; the caller adds the path or URL."""


class UnrecognisedError(BadDocumentError):
    """A file is in no format that we can parse."""


class LimitError(BadDocumentError):
    """An input is past one of the documented limits."""
