"""The stand-in: a loopback server that plays the leaderboard's API. It records requests, and tests can make it fail."""

import json
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pipeline.demo.endpoints import Endpoints, RefusedError
from pipeline.demo.upstream import Upstream

_BASE_PATH = "/api"


@dataclass(frozen=True)
class Request:
    path: str  # Below the base URL, such as "/kernels/3".
    query: dict[str, str]
    headers: dict[str, str]  # With lower-case names.
    at: float  # On the clock of time.monotonic().


@dataclass(frozen=True)
class Reply:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    stall_s: float = 0  # Wait this long before replying.
    cut_at: int | None = None  # Send the full Content-Length, but hang up after this many bytes of the body.
    reset: bool = False  # Reset the connection instead of replying.

    @classmethod
    def of(cls, document: object, status: int = 200) -> "Reply":
        # json is used because tests need replies with NaN or half a surrogate pair, which orjson cannot write.
        return cls(status, body=json.dumps(document, separators=(",", ":")).encode())


@dataclass
class StandIn:
    """Serves `upstream`. `intercept` sees each request first, and returns a reply of its own or None."""

    upstream: Upstream
    intercept: Callable[[Request], Reply | None] | None = None
    requests: list[Request] = field(default_factory=list)

    def answer(self, request: Request) -> Reply:
        """The normal reply, without `intercept`. An `intercept` function may call this and alter the result."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        holder = self.upstream.tokens.get(token) if scheme == "Bearer" else None
        try:
            return Reply.of({"data": Endpoints(self.upstream, request.query, holder).get(request.path)})
        except RefusedError as refusal:
            return Reply.of({"detail": str(refusal)}, refusal.status)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Serve on a free port of 127.0.0.1 and yield the base URL."""
        with _Server(self) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_address[1]}{_BASE_PATH}"
            finally:
                server.stop()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in
        self.stopping = threading.Event()
        self.connections: set[socket.socket] = set()

    def stop(self) -> None:
        """Stop accepting, wake stalled replies, and hang up on connections that were kept alive."""
        self.shutdown()
        self.stopping.set()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        # The inherited method calls shutdown() first, so the client would see a normal close instead of a reset.
        self.connections.discard(request)
        request.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A client that went away is no fault of ours.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(url.path.removeprefix(_BASE_PATH), dict(parse_qsl(url.query)), headers, time.monotonic())
        stand_in.requests.append(request)
        reply = (stand_in.intercept and stand_in.intercept(request)) or stand_in.answer(request)
        if self.server.stopping.wait(reply.stall_s) or reply.reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
        else:
            self._send(reply)

    def _send(self, reply: Reply) -> None:
        headers = {"content-type": "application/json", "content-length": str(len(reply.body))}
        headers |= {name.lower(): value for name, value in reply.headers.items()}
        self.send_response_only(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[: reply.cut_at])
        if reply.cut_at is not None:
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing. Requests are recorded in `StandIn.requests`."""
