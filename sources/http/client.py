"""GET with a rate limit, timeouts and retries. One client serves many threads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import httpx
import tenacity

from schemas.errors import LimitError, UsageError
from schemas.limits import MAX_FILE_BYTES
from sources.http.connections import Connections
from sources.http.errors import RefusedError, RequestError, TransientError
from sources.http.pacing import Pacer

_MAX_REDIRECTS = 5
_SILENCE_SECONDS = 10
# The most that one request may wait for a server over all its attempts, so that a dead one fails within 30 seconds.
_PATIENCE_SECONDS = 15
# A probe follows a request that has already failed, and only asks whether the server is there at all.
_PROBE_SECONDS, _PROBE_RETRIES = 4, 2
_BACKOFF = tenacity.wait_exponential(multiplier=0.1, max=2) + tenacity.wait_random_exponential(multiplier=0.1, max=2)

Result = TypeVar("Result")


class HttpClient:
    def __init__(self, rate: float, retries: int) -> None:
        self.pacer = Pacer(rate)
        self.requests = 0
        self._retries = retries
        self._counting = threading.Lock()
        self._connections = Connections(self.pacer.note_sent if rate else None)

    def close(self) -> None:
        self.pacer.stop("the job has ended")
        self._connections.close()

    def get(
        self,
        url: str,
        consume: Callable[[httpx.Response, float], Result],
        headers: dict[str, str] | None = None,
        is_probe: bool = False,
    ) -> Result:
        """Retry until `consume` accepts a reply. It is given the seconds of patience that are left."""
        patience: float = _PROBE_SECONDS if is_probe else _PATIENCE_SECONDS

        def attempt() -> Result:
            nonlocal patience
            self.pacer.wait_for_turn()
            started = time.monotonic()
            try:
                with self._open(url, headers, min(_SILENCE_SECONDS, patience)) as response:
                    return consume(response, patience)
            finally:
                patience -= time.monotonic() - started

        most = _PROBE_RETRIES if is_probe else self._retries
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=lambda state: state.attempt_number > most or patience < 1,
            wait=_BACKOFF,
            sleep=self.pacer.sleep,
            reraise=True,
        )(attempt)

    def download(self, url: str, target: Path) -> None:
        def save(response: httpx.Response, _patience: float) -> None:
            with target.open("wb") as file:
                for chunk in limited_chunks(response, MAX_FILE_BYTES, "a file"):
                    file.write(chunk)

        self.get(url, save)

    @contextmanager
    def _open(self, url: str, headers: dict[str, str] | None, timeout: float) -> Iterator[httpx.Response]:
        try:
            with closing(self._follow(httpx.URL(url), headers or {}, timeout)) as response:
                self.pacer.obey(response.headers, response.is_error)
                if response.is_error:
                    raise _error_of(response.status_code)
                yield response
        except httpx.TimeoutException:
            raise TransientError("timed out") from None
        except (httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
            raise RequestError(str(error)) from None
        except httpx.HTTPError as error:
            raise TransientError(str(error) or type(error).__name__) from None

    def _follow(self, url: httpx.URL, headers: dict[str, str], timeout: float) -> httpx.Response:
        for _ in range(_MAX_REDIRECTS + 1):
            with self._counting:
                self.requests += 1
            response = self._connections.send(url, headers, timeout)
            if not response.has_redirect_location:
                return response
            response.close()
            target = url.join(response.headers["location"])
            if (target.scheme, target.netloc) != (url.scheme, url.netloc):
                # Gone for good: not even a redirect back to the first server brings the token along.
                headers = {name: value for name, value in headers.items() if name != "Authorization"}
            url = target
            self.pacer.wait_for_turn()
        raise RequestError(f"more than {_MAX_REDIRECTS} redirects")


def _error_of(status: int) -> RequestError:
    message = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    return TransientError(message) if status in (408, 429) or status >= 500 else RefusedError(message, status)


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
