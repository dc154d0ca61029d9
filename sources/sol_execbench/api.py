"""Requests to the live API: the token, conditional requests, and telling one failing URL from an outage."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import httpx

from schemas.clock import utc_now
from schemas.errors import BadDocumentError, PipelineError
from schemas.limits import MAX_REPLY_BYTES
from schemas.records import Record
from sources.http.client import HttpClient, is_loopback, limited_chunks, parse_url, public_url
from sources.http.errors import OutageError, RefusedError, RequestError, TransientError
from sources.sol_execbench.replies import parse_reply, reply_kind
from sources.sol_execbench.saved import reply_data

# So many requests in a row that fail every attempt mean an outage, even if the list of kernels still answers.
_FAILURES_FOR_OUTAGE = 16

# Given a location, its last ETag and the body that went with it.
Cache = Callable[[str], tuple[str, bytes] | None]


@dataclass(frozen=True, slots=True)
class Reply:
    location: str
    read_at: datetime
    body: bytes
    records: list[Record]
    is_listing: bool
    etag: str | None


@dataclass(frozen=True, slots=True)
class _Response:
    data: Any
    body: bytes
    read_at: datetime
    etag: str | None


class Api:
    def __init__(self, base_url: str, rate: float, retries: int, cache: Cache) -> None:
        self._url = parse_url(base_url)
        self._base = str(self._url).rstrip("/")
        self.location = public_url(self._url).rstrip("/")
        self.http = HttpClient(rate, retries)
        self._cache = cache
        self._token = ""
        self._has_answered = False
        self._failures_in_a_row = 0

    def sign_in(self, token: str) -> int:
        """Send the token from now on; returns its holder's user id. Raises RequestError if it cannot be used."""
        if self._url.scheme != "https" and not is_loopback(self._url):
            raise RequestError("it is sent only over HTTPS or to loopback")
        if not (token.isascii() and token.isprintable()):
            raise RequestError("it has characters that no token has")
        self._token = token
        try:
            # This reply holds an e-mail address, so it never becomes a Reply, which would be archived.
            match self._fetch("/me", None).data:
                case {"user": {"id": int(user_id)}}:
                    return user_id
            raise RequestError("/me did not name its holder")
        except RequestError:
            self._token = ""
            raise

    def get(self, path: str, kind: str, **query: str | int) -> tuple[Reply, Any]:
        """A reply of the expected kind, and its `data`. Raises RequestError, or OutageError if the API is down."""
        target = f"{path}?{urlencode(query)}" if query else path
        response = self._fetch(target, kind)
        try:
            records = parse_reply(response.data)
        except BadDocumentError as error:
            raise RequestError(f"GET {target}: {error}") from None
        location, is_listing = self.location + target, kind == "submissions"
        return Reply(location, response.read_at, response.body, records, is_listing, response.etag), response.data

    def _fetch(self, target: str, kind: str | None) -> _Response:
        try:
            response = self._request(target, kind)
        except (RequestError, BadDocumentError) as error:
            cause = str(error).replace(self._token, "[token]") if self._token else str(error)
            if not self._has_answered or (isinstance(error, TransientError) and self._is_down()):
                message = f"cannot read the API at {self.location}: GET {target}: {cause}"
                self.http.pacer.stop(message)
                raise OutageError(message) from None
            if isinstance(error, RefusedError):
                raise RefusedError(f"GET {target}: {cause}", error.status) from None
            raise RequestError(f"GET {target}: {cause}") from None
        self._has_answered, self._failures_in_a_row = True, 0
        return response

    def _request(self, target: str, kind: str | None, is_probe: bool = False) -> _Response:
        headers = {"Accept": "application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        if cached := self._cache(self.location + target):
            headers["If-None-Match"] = cached[0]

        def consume(response: httpx.Response, seconds_left: float) -> _Response:
            read_at = utc_now()
            if cached and response.status_code == httpx.codes.NOT_MODIFIED:
                etag, body = cached
            else:
                etag, body = response.headers.get("etag", ""), _read_body(response, seconds_left)
            if self._token:
                # Should a server echo the token, it still must not reach the archive.
                body = body.replace(self._token.encode(), b"[token]") if len(self._token) >= 8 else body
                etag = "" if self._token in etag else etag
            return _Response(_data_of(body, kind), body, read_at, etag if etag and etag.isascii() else None)

        return self.http.get(self._base + target, consume, headers, is_probe)

    def _is_down(self) -> bool:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_FOR_OUTAGE:
            return True
        try:
            self._request("/kernels", "kernels", is_probe=True)
        except PipelineError:
            return True
        return False


def _read_body(response: httpx.Response, seconds_left: float) -> bytes:
    deadline, chunks = time.monotonic() + seconds_left, []
    for chunk in limited_chunks(response, MAX_REPLY_BYTES, "a reply"):
        chunks.append(chunk)
        if time.monotonic() > deadline:
            raise TransientError("timed out")
    return b"".join(chunks)


def _data_of(body: bytes, kind: str | None) -> Any:
    try:
        data = reply_data(body)
    except ValueError:
        raise TransientError(
            "an HTML page, not JSON" if body.lstrip()[:1] == b"<" else "truncated or not JSON"
        ) from None
    if kind is not None and reply_kind(data) != kind:
        raise TransientError(f"not the expected reply ({kind})")
    return data
