"""Kept-alive connections, one set per thread, used through httpx's transport layer.

Its client layer, with cookies and URL merging that an API reader has no use for, would double the cost of a request.
"""

import ipaddress
import ssl
import threading
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx

from schemas.errors import UsageError
from schemas.version import __version__

USER_AGENT = f"sol-execbench-pipeline/{__version__} (leaderboard archiver)"

_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}


class Connections:
    def __init__(self, on_sent: Callable[[], None] | None) -> None:
        def trace(event: str, _details: object) -> None:
            if on_sent and event == "http11.send_request_headers.complete":
                on_sent()

        self._tracing = {"trace": trace} if on_sent else {}  # Tracing costs a dozen calls a request.
        self._transports: dict[tuple[int, str, bytes], httpx.HTTPTransport] = {}

    def send(self, url: httpx.URL, headers: dict[str, str], timeout: float) -> httpx.Response:
        """One GET, whose reply the caller must close."""
        if url.userinfo:
            headers = {
                "Authorization": "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
            } | headers
        timeouts = dict.fromkeys(("connect", "read", "write", "pool"), timeout)
        extensions = {"timeout": timeouts, **self._tracing}
        request = httpx.Request("GET", url, headers=_HEADERS | headers, extensions=extensions)
        key = threading.get_ident(), url.scheme, url.netloc
        if key not in self._transports:
            self._transports[key] = _transport_for(url)
        return self._transports[key].handle_request(request)

    def close(self) -> None:
        for transport in list(self._transports.values()):
            transport.close()


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def proxy_for(url: httpx.URL) -> str | None:
    """As the environment says, except that loopback never goes through a proxy, which would see the token."""
    if is_loopback(url) or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _transport_for(url: httpx.URL) -> httpx.HTTPTransport:
    try:
        return httpx.HTTPTransport(verify=_tls_context(url.scheme), proxy=proxy_for(url))
    except OSError as error:
        raise UsageError(f"cannot read the certificates that SSL_CERT_FILE or SSL_CERT_DIR names: {error}") from None
    except (ImportError, ValueError, httpx.InvalidURL):
        raise UsageError(f"the proxy that the environment sets for {url.scheme} is not an http(s) URL") from None


@cache
def _tls_context(scheme: str) -> ssl.SSLContext:
    # Loading the certificates is slow, and plain HTTP needs none. A context without them trusts nobody.
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
