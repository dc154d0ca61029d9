"""A reply must arrive in time, whole, and within the limits."""

import gzip
import tracemalloc
import zlib
from contextlib import closing

import pytest
import zstandard

from pipeline.demo.server import Reply
from pipeline.notify.failures import DeliveryError
from pipeline.notify.webhook import Webhook
from schemas.errors import LimitError
from schemas.limits import MAX_REPLY_BYTES
from sources.http.body import body_chunks
from sources.http.client import HttpClient
from sources.http.errors import RequestError, TransientError

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
SLOW_HEADS = {
    "silence": (b"", b""),
    "headers": (OK + b"Slow: ", b"a"),
    "102 replies": (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
}
SLOW_FRAMES = {"chunk size": (CHUNKED + b"1;", b"a"), "trailer": (CHUNKED + b"0\r\nSlow: ", b"a")}
SLOW_BODY = {"body": (OK + b"\r\n", b" ")}
FIRST, SECOND = b'{"line": 1}\n', b'{"line": 2}\n'


def read(response):
    return b"".join(body_chunks(response, MAX_REPLY_BYTES, "a reply"))


@pytest.fixture
def download(tmp_path):
    def run(url, timeout=30):
        with closing(HttpClient(0, 0, timeout)) as client:
            client.download(url, tmp_path / "file")
        return (tmp_path / "file").read_bytes()

    return run


@pytest.fixture
def dripping(serve_bytes):
    """Goes on for ten seconds and then hangs up, which no test takes for a timeout."""
    return lambda kind: serve_bytes((parts := (SLOW_HEADS | SLOW_FRAMES | SLOW_BODY)[kind])[0], [parts[1]] * 1000)


@pytest.mark.parametrize("kind", SLOW_HEADS | SLOW_FRAMES | SLOW_BODY)
def test_no_part_of_a_reply_outlasts_the_timeout_and_it_is_tried_again(dripping, clock, kind):
    with closing(HttpClient(0, 1, timeout=0.04)) as client, pytest.raises(TransientError, match="timed out"):
        client.get(dripping(kind), read)
    assert client.requests == 2


@pytest.mark.parametrize("kind", ["102 replies", "trailer"])
def test_a_download_that_brings_nothing_times_out(dripping, download, kind):
    with pytest.raises(TransientError, match="timed out"):
        download(dripping(kind), timeout=0.04)


def test_a_download_may_outlast_the_timeout_while_it_keeps_coming(serve_bytes, download, monkeypatch):
    class Racing:
        now = 0

        def monotonic(self):
            self.now += 11
            return self.now

    monkeypatch.setattr("sources.http.transport.time", Racing())
    assert download(serve_bytes(OK + b"\r\n", [b"a"] * 5)) == b"aaaaa"


def test_the_webhook_has_the_same_timeout(dripping):
    with pytest.raises(DeliveryError, match="no reply within"):
        Webhook(dripping("102 replies")).post(b"{}", timeout=0.04)


def packed(encoding, body):
    return OK + f"Content-Encoding: {encoding}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def without_trailer(text):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(FIRST, mtime=0) + gzip.compress(SECOND, mtime=0)),
        ("X-Gzip", gzip.compress(FIRST + SECOND, mtime=0)),
        ("zstd, gzip", gzip.compress(zstandard.compress(FIRST) + zstandard.compress(SECOND), mtime=0)),
        ("utf-8", FIRST + SECOND),
    ],
    ids=["two members", "alias", "twice", "no packing"],
)
def test_a_packed_body_is_read_to_its_end(serve_bytes, download, encoding, body):
    assert download(serve_bytes(packed(encoding, body))) == FIRST + SECOND


def test_a_body_of_many_chunks_keeps_its_order(serve_bytes, download):
    body = b"".join(b"%d," % number for number in range(500_000))
    assert download(serve_bytes(OK + b"\r\n" + body)) == body


@pytest.mark.parametrize(
    ("encoding", "body", "error", "message"),
    [
        ("gzip", without_trailer(FIRST), TransientError, "truncated"),
        ("gzip", gzip.compress(FIRST) + without_trailer(SECOND), TransientError, "truncated"),
        ("gzip", gzip.compress(FIRST)[:-8] + bytes(8), TransientError, "damaged"),
        ("br", FIRST, RequestError, "packed with br"),
        ("gzip, gzip, gzip, gzip", FIRST, LimitError, "limit of 3 times"),
    ],
    ids=["no trailer", "cut second member", "checksum", "unasked", "too often"],
)
def test_a_body_that_cannot_be_unpacked_whole_is_refused(serve_bytes, download, encoding, body, error, message):
    with pytest.raises(error, match=message):
        download(serve_bytes(packed(encoding, body)))


@pytest.mark.parametrize("status", [200, 403])
def test_a_small_reply_that_unpacks_to_gigabytes_takes_little_memory(connect, stand_in, status):
    api, body = connect(), gzip.compress(gzip.compress(b" " * 2**20) * 2000)
    stand_in.intercept = lambda request: Reply(status, {"content-encoding": "gzip, gzip"}, body)
    tracemalloc.start()
    try:
        with pytest.raises(RequestError, match="limit of 32 MiB"):
            api.get("/kernels/1", "kernel")
        assert tracemalloc.get_traced_memory()[1] < 1.5 * MAX_REPLY_BYTES
    finally:
        tracemalloc.stop()
    assert len(stand_in.requests) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(headers={"content-length": str(MAX_REPLY_BYTES + 1)}), "limit of 32 MiB"),
        (Reply(body=b"[" * 70 + b"]" * 70), "limit of 64 levels"),
    ],
    ids=["declared size", "depth"],
)
def test_a_reply_past_a_limit_is_refused_without_a_retry(connect, stand_in, reply, message):
    api = connect()
    stand_in.intercept = lambda request: reply
    with pytest.raises(RequestError, match=message):
        api.get("/kernels/1", "kernel")
    assert len(stand_in.requests) == 1
