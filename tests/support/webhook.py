"""A loopback webhook that can fail, hang and recover."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.operations import WAIT_SECONDS

SECRET = "synthetic-secret"


class Webhook(ThreadingHTTPServer):
    """Answers with `replies` in turn, and then with 200. A reply is a status, or the name of a way to fail."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/{SECRET}"
        self.replies, self.accepted = [], []
        self.reached, self.stopping = threading.Event(), threading.Event()

    @property
    def events(self):
        return [event for message in self.accepted for event in message["events"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.headers["Content-Type"] == "application/json"
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.replies.pop(0) if self.server.replies else 200
        self.server.reached.set()
        if reply in (200, 204, "lose the acknowledgement"):
            self.server.accepted.append(message)
        if reply == "hang":
            self.server.stopping.wait(WAIT_SECONDS)
        elif reply == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
            while not self.server.stopping.wait(0.05):
                self.wfile.write(b".")
        elif reply == "echo":
            self.wfile.write(f"{self.path}\r\n\r\n".encode())
        elif isinstance(reply, int):
            self.send_response_only(reply, self.path)
            self.send_header("Location", self.server.url)
            self.end_headers()


@contextmanager
def listening(cli):
    """Serves a webhook, and points `cli` at it."""
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        cli.env["PIPELINE_WEBHOOK_URL"] = server.url
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
