"""What the operating system must offer."""

from schemas.errors import PipelineError


def require_unix() -> None:
    """Fail with a clear message on Windows. Call this before any import that needs `fcntl` or `resource`."""
    try:
        import fcntl  # noqa: F401
        import resource  # noqa: F401
    except ImportError:
        raise PipelineError("pipeline needs Linux, macOS or WSL: on Windows, install and run it inside WSL") from None
