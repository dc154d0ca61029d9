"""GET with a rate limit, timeouts and retries. One client serves many threads."""

import ipaddress
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any, TypeVar, cast

import certifi
import httpx
import tenacity
import truststore

from schemas.errors import LimitError, UsageError
from schemas.limits import DEFAULT_TIMEOUT_SECONDS, MAX_FILE_BYTES
from schemas.version import __version__
from sources.http.errors import BlockedError, RateLimitedError, RefusedError, RequestError, TransientError
from sources.http.pacing import Pacer

_HEADERS = {"User-Agent": f"sol-execbench-pipeline/{__version__} (leaderboard archiver)", "Accept-Encoding": "gzip"}
_MAX_REDIRECTS = 5
# A request is not retried once its attempts have taken this much more than the timeout, so that a dead server is
# given up soon.
_PATIENCE_SECONDS = 15
# A probe follows a request that has already failed, and only asks whether the server is there at all.
_PROBE_PATIENCE_SECONDS, _PROBE_RETRIES = 4, 2
_EXTRA_RETRIES_FOR_429 = 5  # Enough for the pacer's back-off to outwait a limit of 20 seconds.
_BACKOFF = tenacity.wait_exponential(multiplier=0.1, max=2) + tenacity.wait_random_exponential(multiplier=0.1, max=2)

Result = TypeVar("Result")


class HttpClient:
    def __init__(self, rate: float, retries: int, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        self.pacer = Pacer(rate)
        self.requests = 0
        self._retries = retries
        self._timeout = timeout
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None

    def close(self) -> None:
        self.pacer.stop("the job has ended")
        if self._client:
            self._client.close()

    def get(
        self,
        url: str,
        consume: Callable[[httpx.Response, float], Result],
        headers: dict[str, str] | None = None,
        is_probe: bool = False,
    ) -> Result:
        """Retry until `consume` accepts a reply. It is given the time.monotonic() at which the timeout ends."""
        retries = _PROBE_RETRIES if is_probe else self._retries
        patience = _PROBE_PATIENCE_SECONDS if is_probe else self._timeout + _PATIENCE_SECONDS

        def attempt() -> Result:
            nonlocal patience
            self.pacer.wait_for_turn()
            started = time.monotonic()
            try:
                with self._open(httpx.URL(url), headers or {}) as response:
                    return consume(response, self.pacer.last_turn_at + self._timeout)
            finally:
                patience -= time.monotonic() - started

        def gives_up(state: tenacity.RetryCallState) -> bool:
            is_limited = state.outcome is not None and isinstance(state.outcome.exception(), RateLimitedError)
            return patience <= 0 or state.attempt_number > retries + (_EXTRA_RETRIES_FOR_429 if is_limited else 0)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=gives_up,
            wait=_BACKOFF,
            sleep=self.pacer.sleep,
            reraise=True,
        )(attempt)

    def download(self, url: str, target: Path) -> None:
        def save(response: httpx.Response, _deadline: float) -> None:  # A file may take long, if it keeps coming.
            with target.open("wb") as file:
                for chunk in limited_chunks(response, MAX_FILE_BYTES, "a file"):
                    file.write(chunk)

        self.get(url, save)

    @contextmanager
    def _open(self, url: httpx.URL, headers: dict[str, str]) -> Iterator[httpx.Response]:
        with self._lock:
            client = self._client = self._client or self._new_client(url)
        # A password in the URL would otherwise replace the token.
        auth = httpx.Auth() if "Authorization" in headers else None
        extensions = {"trace": self._on_trace, "first_url": url}
        try:
            with client.stream("GET", url, headers=headers, auth=auth, extensions=extensions) as reply:
                self.pacer.obey(reply)
                if reply.is_error:
                    raise _error_of(reply)
                yield reply
        except httpx.TimeoutException:
            raise TransientError("timed out") from None
        except httpx.TooManyRedirects:
            raise RequestError(f"more than {_MAX_REDIRECTS} redirects") from None
        except (httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
            raise RequestError(str(error)) from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            if isinstance(error, httpx.ConnectError) and "certificate" in cause.lower():
                cause += "; to trust another certificate authority, set SSL_CERT_FILE to its PEM file"
            raise TransientError(cause) from None

    def _new_client(self, url: httpx.URL) -> httpx.Client:
        return client_for(
            url,
            timeout=self._timeout,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # A session could outlive the token.
            limits=httpx.Limits(max_connections=None),
            follow_redirects=True,
            max_redirects=_MAX_REDIRECTS,
            event_hooks={"request": [self._on_request], "response": [self._on_response]},
        )

    def _on_request(self, request: httpx.Request) -> None:
        with self._lock:
            self.requests += 1
        # httpx drops the token on a redirect to another origin, except from http to https on one host.
        if request.url.scheme != request.extensions["first_url"].scheme:
            request.headers.pop("Authorization", None)

    def _on_response(self, response: httpx.Response) -> None:
        if response.has_redirect_location:
            # httpx would read a redirect's body, whatever its size.
            with closing(cast(httpx.SyncByteStream, response.stream)):
                response.stream = httpx.ByteStream(b"")
            self.pacer.wait_for_turn()

    def _on_trace(self, event: str, _details: object) -> None:
        if event == "http11.send_request_headers.complete":
            self.pacer.note_sent()


def client_for(url: httpx.URL, **options: Any) -> httpx.Client:
    """With our headers, our trust in certificates, and the environment's proxies."""
    # Loopback never goes through a proxy, which would see a token sent over plain HTTP.
    loopback = ["localhost", "127.0.0.1", "[::1]", *([url.netloc.decode()] if is_loopback(url) else [])]
    try:
        mounts = {f"all://{host}": None for host in loopback}
        return httpx.Client(headers=_HEADERS, verify=_tls_context(), mounts=mounts, **options)
    except (ValueError, httpx.InvalidURL):
        raise UsageError("HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY holds an address that is not valid") from None


def _tls_context() -> ssl.SSLContext:
    """Trusts the system's store, and also SSL_CERT_FILE or else certifi's list, for systems that have no store."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    except OSError as error:
        raise UsageError(f"cannot read the certificates that SSL_CERT_FILE names: {error}") from None
    return context


def _error_of(response: httpx.Response) -> RequestError:
    status = response.status_code
    message = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if status == 429:
        return RateLimitedError(message)
    if status == 408 or status >= 500:
        return TransientError(message)
    if status == 403 and next(response.iter_bytes(), b"").lstrip()[:1] not in (b"", b"{"):
        return BlockedError(message, status)
    return RefusedError(message, status)


def limited_chunks(response: httpx.Response, limit: int, what: str) -> Iterator[bytes]:
    refusal = LimitError(f"larger than the limit of {limit // 2**20} MiB for {what}")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise refusal
    size = 0
    for chunk in response.iter_bytes():
        size += len(chunk)
        if size > limit:
            raise refusal
        yield chunk


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UsageError(f"not a valid URL: {error}") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError(f"{text!r} is not a URL that starts with http:// or https://")
    return url


def public_url(url: httpx.URL) -> str:
    """The URL without a user name or password, fit for logs and the archive."""
    return str(url.copy_with(username=None, password=None))


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
