"""Deliver a message as one POST of JSON, to Slack, Mattermost or any other HTTP receiver."""

import ssl
from contextlib import suppress

import httpx

from pipeline import log
from pipeline.notify.failures import VARIABLE, DeliveryError, without_url
from pipeline.notify.message import Message, payload
from schemas.errors import UsageError
from sources.http.client import parse_url
from sources.http.transport import new_client, system_error

# If a message above this size is refused, it is sent again without its events. Otherwise a receiver's size limit would
# block all later messages too, since each would include the undelivered events.
_SAFE_BYTES = 64_000
_TOO_LARGE = (httpx.codes.REQUEST_ENTITY_TOO_LARGE, httpx.codes.BAD_REQUEST)
_REASON_BYTES = 4096
# The body of an error reply is read without decompressing it, so ask the server not to compress it.
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity"}


class Webhook:
    def __init__(self, url: str) -> None:
        try:
            self.url = str(parse_url(url))
        except UsageError:
            raise UsageError(f"{VARIABLE} is not a valid URL") from None

    def preview(self, message: Message) -> str:
        return payload(message)

    def deliver(self, message: Message, timeout: float) -> None:
        body = payload(message).encode()
        try:
            self.post(body, timeout)
        except DeliveryError as error:
            if error.status not in _TOO_LARGE or len(body) <= _SAFE_BYTES:
                raise
            self.post(payload(message, with_events=False).encode(), timeout)
            warning = f"the webhook refused {len(body):,} bytes, so it got the text without the rows"
            log.warning(warning, after=message.news and message.news.after)

    def post(self, body: bytes, timeout: float) -> None:
        """Raises unless the reply is a 2xx. Nothing is retried or redirected, since that might deliver twice."""
        try:
            with (
                new_client(timeout) as client,
                client.stream("POST", self.url, content=body, headers=_HEADERS) as reply,
            ):
                if not reply.is_success:
                    raise DeliveryError(self._refusal(reply), reply.status_code)
        except httpx.TimeoutException:
            raise DeliveryError(f"no reply within {timeout:g} s") from None
        except httpx.HTTPError as error:
            raise DeliveryError(_cause(error)) from None

    def _refusal(self, reply: httpx.Response) -> str:
        said = b""
        with suppress(httpx.HTTPError):  # Report the status even if the body breaks off.
            said = next(reply.iter_raw(_REASON_BYTES), b"")
        status = f"HTTP {reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()
        reason = without_url(said.decode(errors="replace"), self.url)
        return f"{status}: {reason}" if reason else status


def _cause(error: BaseException) -> str:
    """The operating system's error text, if any. httpx's own text may quote the secret URL's host, or the reply."""
    inner = system_error(error)
    if isinstance(inner, ssl.SSLCertVerificationError):
        return "its certificate is not trusted; to trust another authority, set SSL_CERT_FILE to its PEM file"
    if inner and inner.strerror:
        return inner.strerror
    return f"the exchange broke off ({type(error).__name__})"
