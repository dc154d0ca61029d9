"""Fixtures for tests of the network: a clock that never waits, and servers that are dead or misbehave."""

import socket
import threading
from contextlib import ExitStack, closing, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from sources.http.pacing import Pacer
from sources.sol_execbench.api import Api
from tests.support.operations import WAIT_SECONDS


class Clock:
    """Stands still while any request is under way, and otherwise jumps to the end of a pause."""

    def __init__(self):
        self.now = 1000.0
        self._under_way = set()
        self._changed = threading.Condition()

    def monotonic(self):
        return self.now

    def note(self, is_under_way):
        with self._changed:
            (self._under_way.add if is_under_way else self._under_way.discard)(threading.get_ident())
            self._changed.notify_all()

    def skip(self, seconds):
        self.note(False)
        with self._changed:
            assert self._changed.wait_for(lambda: not self._under_way, WAIT_SECONDS)
            self.now += seconds + 1e-9  # So that rounding leaves no remainder to wait for.


@pytest.fixture
def clock(monkeypatch):
    """The time of the HTTP client's pacing and retries."""
    clock, sleep, wait_for_turn, try_turn, obey = Clock(), Pacer.sleep, Pacer.wait_for_turn, Pacer._try_turn, Pacer.obey

    def skip(pacer, seconds):
        if seconds:
            clock.skip(seconds)
        sleep(pacer, 0)

    def queue_up(pacer):
        clock.note(False)
        wait_for_turn(pacer)

    def take_turn(pacer):
        delay = try_turn(pacer)
        clock.note(not delay)
        return delay

    def answered(pacer, response):
        obey(pacer, response)
        clock.note(False)

    for name, method in {"sleep": skip, "wait_for_turn": queue_up, "_try_turn": take_turn, "obey": answered}.items():
        monkeypatch.setattr(Pacer, name, method)
    for module in ("pacing", "client"):
        monkeypatch.setattr(f"sources.http.{module}.time", clock)
    return clock


@pytest.fixture
def connect(cli, stand_in, clock):
    """Gives a client that has had its first answer."""
    with ExitStack() as stack:

        def make(rate=0, retries=2):
            api = Api(cli.env["PIPELINE_BASE_URL"], rate, retries, lambda location: None)
            stack.enter_context(closing(api.http))
            api.get("/kernels", "kernels")
            stand_in.requests.clear()
            return api

        yield make


@pytest.fixture
def dead_url():
    """A loopback port that is held, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def serve_bytes():
    """Gives the URL of a loopback server that sends `start`, and then each of `drips` after 10 ms."""
    stopping = threading.Event()

    def serve(start, drips=()):
        class Handler(BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    self.request.recv(2**16)
                    self.request.sendall(start)
                    for drip in drips:
                        if stopping.wait(0.01):
                            return
                        self.request.sendall(drip)
                    self.request.shutdown(socket.SHUT_WR)
                    while self.request.recv(2**16):  # Closing with a request unread would reset the connection.
                        pass

        server = stack.enter_context(ThreadingTCPServer(("127.0.0.1", 0), Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_address[1]}"

    with ExitStack() as stack:
        yield serve
        stopping.set()
