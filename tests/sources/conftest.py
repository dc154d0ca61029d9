from tests.support.network import clock, connect, dead_url, serve_bytes

__all__ = ["clock", "connect", "dead_url", "serve_bytes"]
