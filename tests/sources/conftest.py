import pytest

from tests.support.network import clock, connect, dead_url, serve_bytes

__all__ = ["clock", "connect", "dead_url", "serve_bytes"]


@pytest.fixture
def no_backoff():
    """The waits between attempts are under test here, so `cli` and `stand_in` leave them as they are."""
