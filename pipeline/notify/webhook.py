"""One POST to a URL that is a secret. No error repeats any part of it."""

import ssl

import httpx

from schemas.errors import PipelineError, UsageError
from sources.http.client import parse_url
from sources.http.transport import new_client, system_error

VARIABLE = "PIPELINE_WEBHOOK_URL"


class DeliveryError(PipelineError):
    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(f"cannot post to {VARIABLE}: {cause}; the next call sends these events again")
        self.status = status


def webhook_url(text: str) -> httpx.URL:
    if not text.strip():
        raise UsageError(f"set {VARIABLE} to the URL of an incoming webhook")
    try:
        return parse_url(text.strip())
    except UsageError:
        raise UsageError(f"{VARIABLE} is not a URL that starts with http:// or https://") from None


def post(url: httpx.URL, body: bytes, timeout: float) -> None:
    """Raises unless the reply is a 2xx. Nothing is retried or redirected, since that might deliver twice."""
    headers = {"Content-Type": "application/json"}
    try:
        with new_client(timeout) as client, client.stream("POST", url, content=body, headers=headers) as response:
            status = response.status_code
    except httpx.TimeoutException:
        raise DeliveryError(f"no reply within {timeout:g} s") from None
    except httpx.HTTPError as error:
        raise DeliveryError(_cause(error)) from None
    if not httpx.codes.is_success(status):
        raise DeliveryError(f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip(), status)


def _cause(error: BaseException) -> str:
    """The system's own words if there are any. Those of httpx may quote the host or what the server sent."""
    inner = system_error(error)
    if isinstance(inner, ssl.SSLCertVerificationError):
        return "its certificate is not trusted; to trust another authority, set SSL_CERT_FILE to its PEM file"
    if inner and inner.strerror:
        return inner.strerror
    return f"the exchange broke off ({type(error).__name__})"
