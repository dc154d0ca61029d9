from tests.support.network import clock, dead_url

__all__ = ["clock", "dead_url"]
