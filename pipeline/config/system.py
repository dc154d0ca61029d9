"""What the operating system must offer."""

from schemas.errors import PipelineError


def require_unix() -> None:
    """Called before anything imports these two modules, which Python on Windows lacks."""
    try:
        import fcntl  # noqa: F401
        import resource  # noqa: F401
    except ImportError:
        raise PipelineError("pipeline needs Linux, macOS or WSL: on Windows, install and run it inside WSL") from None
