"""The httpx transport for the API and the webhook. It picks the proxy and the certificates, and enforces a deadline."""

import os
import queue
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any, cast

import certifi
import httpx
import socksio
import truststore

from schemas.errors import UsageError
from schemas.version import __version__
from sources.http.proxies import Proxy, proxy_for

_HEADERS = {"User-Agent": f"sol-execbench-pipeline/{__version__} (leaderboard archiver)", "Accept-Encoding": "gzip"}
_CHUNKS_READ_AHEAD = 16


def new_client(timeout: float, **options: Any) -> httpx.Client:
    """`timeout` is for the whole reply or, with the request extension `is_download`, for each chunk of its body."""
    return httpx.Client(headers=_HEADERS, transport=_Transport(), timeout=timeout, **options)


def system_error(error: BaseException) -> OSError | None:
    if isinstance(error, OSError):
        return error
    inner = error.__cause__ or error.__context__
    return system_error(inner) if inner else None


class _Transport(httpx.BaseTransport):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pools: dict[tuple[str, bytes], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        origin = url.scheme, url.netloc
        with self._lock:
            pool = self._pools[origin] = self._pools.get(origin) or _new_pool(url.scheme, proxy_for(url))
        return _Exchange(pool, request).response()

    def close(self) -> None:
        with self._lock:
            for pool in self._pools.values():
                pool.close()


class _Exchange(httpx.SyncByteStream):
    """One request and its reply, read on a thread of its own so that the caller can stop waiting.

    httpx applies its timeout to each socket read, so a server that sends its headers byte by byte, or repeats 102
    replies, would never time out.
    """

    def __init__(self, pool: httpx.HTTPTransport, request: httpx.Request) -> None:
        self._timeout: float = request.extensions["timeout"]["read"]
        self._is_download = request.extensions.get("is_download", False)
        self._deadline = time.monotonic() + self._timeout
        # Receives the response with its headers, then the chunks of the body, then None at the end or an error.
        self._parts: queue.SimpleQueue[httpx.Response | bytes | Exception | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(_CHUNKS_READ_AHEAD)
        self._is_closed = False
        threading.Thread(target=self._read, args=(pool, request), daemon=True).start()

    def response(self) -> httpx.Response:
        head = cast(httpx.Response, self._next_part())
        return httpx.Response(head.status_code, headers=head.headers, stream=self, extensions=head.extensions)

    def __iter__(self) -> Iterator[bytes]:
        while isinstance(chunk := self._next_part(), bytes):
            self._room.release()
            yield chunk
            if self._is_download:
                self._deadline = time.monotonic() + self._timeout

    def close(self) -> None:
        self._is_closed = True
        self._room.release()

    def _next_part(self) -> httpx.Response | bytes | None:
        try:
            part = self._parts.get(timeout=max(0, self._deadline - time.monotonic()))
        except queue.Empty:
            self.close()
            raise httpx.ReadTimeout("timed out") from None
        if isinstance(part, Exception):
            raise part
        return part

    def _read(self, pool: httpx.HTTPTransport, request: httpx.Request) -> None:
        try:
            with closing(pool.handle_request(request)) as head:
                self._parts.put(head)
                for chunk in cast(httpx.SyncByteStream, head.stream):
                    self._room.acquire()
                    if self._is_closed:
                        return
                    self._parts.put(chunk)
            self._parts.put(None)
        except socksio.SOCKSError:  # httpx does not wrap this error or the next in its own types.
            self._parts.put(httpx.ProxyError("the proxy does not speak SOCKS 5"))
        except UnicodeError:
            self._parts.put(httpx.ConnectError("the host's name is not valid in DNS"))
        except Exception as error:
            self._parts.put(error)


def _new_pool(scheme: str, proxy: Proxy | None) -> httpx.HTTPTransport:
    # Certificates are slow to load, and plain HTTP must work even where they cannot be.
    verify = _tls_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    via = httpx.Proxy(proxy.url, ssl_context=_tls_context() if proxy.url.scheme == "https" else None) if proxy else None
    return httpx.HTTPTransport(verify=verify, proxy=via, limits=httpx.Limits(max_connections=None))


def _tls_context() -> ssl.SSLContext:
    """Trust the system's certificates, plus SSL_CERT_FILE or else certifi's list, since some systems have none."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    except OSError as error:
        raise UsageError(f"cannot read the certificates that SSL_CERT_FILE names: {error.strerror}") from None
    return context
