"""Make requests to the live API, with the token and ETags, and tell one failing URL from an outage or a block."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NoReturn
from urllib.parse import urlencode

import httpx

from schemas.clock import utc_now
from schemas.errors import BadDocumentError, PipelineError, UsageError
from schemas.limits import DEFAULT_TIMEOUT_SECONDS, MAX_REPLY_BYTES
from schemas.records import Record
from sources.http.body import body_chunks
from sources.http.client import HttpClient, parse_url, public_url
from sources.http.errors import (
    BlockedError,
    OutageError,
    RefusedError,
    RequestError,
    TransientError,
    UnexpectedReplyError,
)
from sources.http.headers import age_seconds, first_line, served_at
from sources.http.proxies import is_loopback
from sources.sol_execbench.replies import parse_reply, reply_kind
from sources.sol_execbench.saved import reply_data

# This many failed requests in a row, each after its retries, count as an outage even if /kernels still answers.
_FAILURES_FOR_OUTAGE = 16
# This many 403s in a row on requests without the token mean that we are blocked, even if no reply says so.
_FORBIDDEN_FOR_BLOCK = 10
_NEEDS_TOKEN = "submission"  # The one kind of reply that is not public.

# Takes a URL, and returns the ETag and the body of its last reply, or None.
Cache = Callable[[str], tuple[str, bytes] | None]


@dataclass(frozen=True, slots=True)
class Reply:
    location: str
    read_at: datetime
    body: bytes
    records: list[Record]
    is_listing: bool
    etag: str | None
    is_signed_in: bool = False
    served_at: datetime | None = None  # The Date header.
    age_s: int = 0  # The Age header: how long a cache has held the reply.

    @property
    def made_at(self) -> datetime:
        return self.read_at - timedelta(seconds=self.age_s)


class Api:
    def __init__(
        self, base_url: str, rate: float, retries: int, cache: Cache, timeout: float = DEFAULT_TIMEOUT_SECONDS
    ) -> None:
        self._url = parse_url(base_url)
        if self._url.query or self._url.fragment:
            raise UsageError("the API's base URL takes no ? or #, since paths are added to its end")
        self._base = str(self._url).rstrip("/")
        self.location = public_url(self._url).rstrip("/")
        self.http = HttpClient(rate, retries, timeout)
        self.token_failure: str | None = None  # Why a token that worked at `sign_in` is not sent any more.
        self.holder_name: str | None = None
        self._cache = cache
        self._token = ""
        self._is_signed_in = False
        self._token_check = threading.Lock()
        self._has_answered = False
        self._failures_in_a_row = 0
        self._forbidden_in_a_row = 0

    def sign_in(self, token: str) -> int:
        """Check the token and keep it; returns its holder's user id. Raises RequestError if it cannot be used."""
        if self._url.scheme != "https" and not is_loopback(self._url):
            raise RequestError("it is sent only over HTTPS or to loopback")
        if not (token.isascii() and token.isprintable()):
            raise RequestError("it has characters that no token has")
        self._token = token
        try:
            # This reply holds an e-mail address, so it is never handed out to be archived.
            match self._fetch("/me", None, token)[1]:
                case {"user": {"id": int(user_id)} as user}:
                    self.holder_name = user.get("username")
                    return user_id
            raise RequestError("/me did not name its holder")
        except RequestError:
            self._token = ""
            raise

    @contextmanager
    def signed_in(self) -> Iterator[None]:
        """Send the token with every request inside the `with` block. Otherwise only /submissions/{id} has it."""
        self._is_signed_in = True
        try:
            yield
        finally:
            self._is_signed_in = False

    def get(self, path: str, kind: str, **query: str | int) -> tuple[Reply, Any]:
        """A reply of the expected kind, and its `data`. Raises RequestError, or OutageError if the API is down."""
        target = f"{path}?{urlencode(query)}" if query else path
        token = self._token if self._is_signed_in or kind == _NEEDS_TOKEN else ""
        if token and self.token_failure:
            raise RefusedError(f"GET {target}: not sent, as the token has stopped working", 401)
        try:
            reply, data = self._fetch(target, kind, token)
        except RefusedError as refusal:
            if token:
                self._check_token(refusal)
            raise
        try:
            return replace(reply, records=parse_reply(data)), data
        except BadDocumentError as error:
            raise UnexpectedReplyError(f"GET {target}: {error}") from None

    def _check_token(self, refusal: RefusedError) -> None:
        """Ask /me whether the token still works, since a 401 or 403 may concern only the URL that was refused."""
        with self._token_check:
            if refusal.status not in (401, 403) or self.token_failure:
                return
            try:
                self._fetch("/me", None, self._token)
            except RequestError as error:
                if isinstance(error, RefusedError) and error.status in (401, 403):
                    self.token_failure = str(refusal)

    def _fetch(self, target: str, kind: str | None, token: str) -> tuple[Reply, Any]:
        try:
            fetched = self._request(target, kind, token)
        except (RequestError, BadDocumentError) as error:
            cause = f"GET {target}: " + (str(error).replace(self._token, "[token]") if self._token else str(error))
            failure = _reworded(error, cause)
            if self._is_blocked(error, token):
                self._stop(f"we are blocked ({cause}); wait before the next job, and lower --rate", failure)
            if not self._has_answered or (isinstance(error, TransientError) and self._is_down()):
                self._stop(cause, failure)
            raise failure from None
        self._has_answered, self._failures_in_a_row, self._forbidden_in_a_row = True, 0, 0
        return fetched

    def _request(self, target: str, kind: str | None, token: str, is_probe: bool = False) -> tuple[Reply, Any]:
        headers = {"Accept": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if cached := self._cache(self.location + target):
            headers["If-None-Match"] = cached[0]

        def consume(response: httpx.Response) -> tuple[Reply, Any]:
            read_at = utc_now()
            if cached and response.status_code == httpx.codes.NOT_MODIFIED:
                etag, body = cached
            else:
                etag = first_line(response.headers, "etag")
                body = b"".join(body_chunks(response, MAX_REPLY_BYTES, "a reply"))
            if self._token:
                # Should a server echo the token, it still must not reach the archive.
                body = body.replace(self._token.encode(), b"[token]") if len(self._token) >= 8 else body
                etag = "" if self._token in etag else etag
            reply = Reply(
                location=self.location + target,
                read_at=read_at,
                body=body,
                records=[],
                is_listing=kind == "submissions",
                etag=etag if etag and etag.isascii() else None,
                is_signed_in=bool(token) and "Authorization" in response.request.headers,
                served_at=served_at(response.headers),
                age_s=age_seconds(response.headers),
            )
            return reply, _data_of(body, kind)

        return self.http.get(self._base + target, consume, headers, is_probe=is_probe)

    def _stop(self, cause: str, failure: RequestError) -> NoReturn:
        message = f"cannot read the API at {self.location}: {cause}"
        self.http.pacer.stop(message)
        raise OutageError(message) from failure

    def _is_blocked(self, error: PipelineError, token: str) -> bool:
        if isinstance(error, RefusedError) and error.status == 403 and not token:
            self._forbidden_in_a_row += 1
        return isinstance(error, BlockedError) or self._forbidden_in_a_row >= _FORBIDDEN_FOR_BLOCK

    def _is_down(self) -> bool:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_FOR_OUTAGE:
            return True
        try:
            self._request("/kernels", "kernels", "", is_probe=True)
        except (RequestError, BadDocumentError):
            return True
        return False


def _reworded(error: PipelineError, message: str) -> RequestError:
    if isinstance(error, RefusedError):
        return RefusedError(message, error.status)
    return UnexpectedReplyError(message) if isinstance(error, UnexpectedReplyError) else RequestError(message)


def _data_of(body: bytes, kind: str | None) -> Any:
    try:
        data = reply_data(body)
    except ValueError:
        raise TransientError(
            "an HTML page, not JSON" if body.lstrip()[:1] == b"<" else "truncated or not JSON"
        ) from None
    if kind is not None and reply_kind(data) != kind:
        fields = f"; it has the fields {sorted(data)!a:.300}" if isinstance(data, dict) else ""
        raise UnexpectedReplyError(f"not the expected reply ({kind}){fields}")
    return data
