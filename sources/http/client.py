"""GET with a rate limit, timeouts and retries. One client serves many threads."""

import math
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import TypeVar, cast

import httpx
import tenacity

from schemas.errors import UsageError
from schemas.limits import DEFAULT_TIMEOUT_SECONDS, MAX_FILE_BYTES, MAX_REPLY_BYTES
from sources.http.body import body_chunks
from sources.http.errors import (
    BlockedError,
    OverBudgetError,
    RateLimitedError,
    RefusedError,
    RequestError,
    TransientError,
)
from sources.http.pacing import Pacer
from sources.http.proxies import proxy_for
from sources.http.transport import new_client, system_error

_MAX_REDIRECTS = 5
# Retries stop once a request's attempts together have taken the timeout plus this long, so a dead server fails soon.
_EXTRA_RETRY_SECONDS = 15
# A probe is sent after another request has failed, to learn whether the whole server is down. It gives up sooner.
_PROBE_SECONDS, _PROBE_RETRIES = 4, 2
_EXTRA_RETRIES_FOR_429 = 5  # With the pauses that `Pacer` adds, these outlast a rate limit of 20 seconds.
_BACKOFF = tenacity.wait_exponential(multiplier=0.1, max=2) + tenacity.wait_random_exponential(multiplier=0.1, max=2)

Result = TypeVar("Result")


class HttpClient:
    def __init__(self, rate: float, retries: int, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        self.pacer = Pacer(rate)
        self.requests = 0
        self.max_requests = math.inf  # Each retry and each redirect counts as a request.
        self.watch: Callable[[httpx.Response], None] = lambda _response: None  # Called before each body is read.
        self._retries = retries
        self._timeout = timeout
        self._lock = threading.Lock()
        self._client = new_client(
            timeout,
            # Keep no cookies: a session cookie could sign in requests that are meant to go without the token.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            follow_redirects=True,
            max_redirects=_MAX_REDIRECTS,
            event_hooks={"request": [self._on_request], "response": [self._on_response]},
        )

    def close(self) -> None:
        self.pacer.stop("the job has ended")
        self._client.close()

    def get(
        self,
        url: str,
        consume: Callable[[httpx.Response], Result],
        headers: dict[str, str] | None = None,
        *,
        is_probe: bool = False,
        is_download: bool = False,
    ) -> Result:
        """GET the URL and return `consume(response)`. The request is retried if it or `consume` raises TransientError.

        With `is_download`, the timeout applies to each chunk of the body instead of the whole reply.
        """
        retries = _PROBE_RETRIES if is_probe else self._retries
        seconds_left = _PROBE_SECONDS if is_probe else self._timeout + _EXTRA_RETRY_SECONDS

        def attempt() -> Result:
            nonlocal seconds_left
            self.pacer.wait_for_turn()
            started = time.monotonic()
            try:
                with self._open(httpx.URL(url), headers or {}, is_download) as response:
                    return consume(response)
            finally:
                seconds_left -= time.monotonic() - started

        def gives_up(state: tenacity.RetryCallState) -> bool:
            is_limited = state.outcome is not None and isinstance(state.outcome.exception(), RateLimitedError)
            return seconds_left <= 0 or state.attempt_number > retries + (_EXTRA_RETRIES_FOR_429 if is_limited else 0)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=gives_up,
            wait=_BACKOFF,
            sleep=self.pacer.sleep,
            reraise=True,
        )(attempt)

    def download(self, url: str, target: Path) -> None:
        def save(response: httpx.Response) -> None:
            with target.open("wb") as file:
                for chunk in body_chunks(response, MAX_FILE_BYTES, "a file"):
                    file.write(chunk)

        self.get(url, save, is_download=True)

    @contextmanager
    def _open(self, url: httpx.URL, headers: dict[str, str], is_download: bool) -> Iterator[httpx.Response]:
        # A password in the URL would otherwise replace the token.
        auth = httpx.Auth() if "Authorization" in headers else None
        extensions = {"first_url": url, "is_download": is_download}
        try:
            with self._client.stream("GET", url, headers=headers, auth=auth, extensions=extensions) as reply:
                self.pacer.obey(reply)
                if reply.is_error:
                    raise _error_of(reply)
                yield reply
        except httpx.TooManyRedirects:
            raise RequestError(f"more than {_MAX_REDIRECTS} redirects") from None
        except (httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise RequestError("the URL, or one that it redirects to, is not a valid HTTP URL") from None
        except httpx.RequestError as error:
            raise TransientError(_cause(error) + _route(error.request)) from None

    def _on_request(self, request: httpx.Request) -> None:
        with self._lock:
            if self.requests >= self.max_requests:
                raise OverBudgetError("the allowed requests are used up")
            self.requests += 1
        request.extensions["trace"] = partial(self._on_trace, self.pacer.last_turn_at)
        # httpx drops the token on a redirect to another origin, but keeps it from http to https on a host. We drop it.
        if request.url.scheme != request.extensions["first_url"].scheme:
            request.headers.pop("Authorization", None)

    def _on_response(self, response: httpx.Response) -> None:
        self.watch(response)
        if response.has_redirect_location:
            # Discard the redirect's body, which httpx would read with no limit on its size.
            with closing(cast(httpx.SyncByteStream, response.stream)):
                response.stream = httpx.ByteStream(b"")
            self.pacer.obey(response)
            self.pacer.wait_for_turn()

    def _on_trace(self, turn_at: float, event: str, _details: object) -> None:
        if event == "http11.send_request_headers.complete":
            self.pacer.note_sent(turn_at)


def _cause(error: httpx.RequestError) -> str:
    inner = system_error(error)
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    if isinstance(inner, socket.gaierror):
        return f"the DNS lookup failed ({inner.strerror})"
    if isinstance(inner, ssl.SSLCertVerificationError):
        return f"{error}; to trust another certificate authority, set SSL_CERT_FILE to its PEM file"
    if isinstance(error, httpx.ProtocolError):
        return str(error).partition(": ")[0]  # The rest quotes the server, which may have echoed a secret.
    return str(error) or type(error).__name__


def _route(request: httpx.Request) -> str:
    proxy = proxy_for(request.url)
    return f" (through the proxy in {proxy.setting})" if proxy else ""


def _error_of(response: httpx.Response) -> RequestError:
    status = response.status_code
    message = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip() + _route(response.request)
    if status == 429:
        return RateLimitedError(message)
    if status == 408 or status >= 500:
        return TransientError(message)
    if status == 403:
        start = next(filter(None, map(bytes.lstrip, body_chunks(response, MAX_REPLY_BYTES, "a reply"))), b"{")
        if not start.startswith(b"{"):
            return BlockedError(f"{message}, with a block page", status)
    return RefusedError(message, status)


def parse_url(text: str) -> httpx.URL:
    """The error does not quote the URL, since any part of a malformed URL could be a secret."""
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise UsageError("not a valid URL: it starts with http:// or https://, and then a host and perhaps a port")
    return url


def public_url(url: httpx.URL) -> str:
    """The URL as logs and the archive may show it: without user name, password or query, which may hold secrets."""
    return str(url.copy_with(username=None, password=None, query=None, fragment=None))
