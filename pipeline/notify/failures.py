"""Why a message was not delivered, without any part of the URL, which is a secret."""

import re
from urllib.parse import unquote

from pipeline.text.escaping import printable
from schemas.errors import PipelineError

VARIABLE = "PIPELINE_WEBHOOK_URL"

_LONGEST_REASON = 300
# The parts of a URL to hide: password, host, whole path, and any run of characters long enough to be a token.
_SECRETS = (r"://[^/]*?:([^/]+)@", r"://(?:[^/]*@)?([^/:?]+)", r"://[^/?]*(/[^?]+)", r"[\w-]{6,}(?![\w-]|://)")


class DeliveryError(PipelineError):
    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(f"cannot post to {VARIABLE}: {cause}; the next call sends this again")
        self.status = status


def without_url(reason: str, url: str) -> str:
    """A service's error text on one short line, with "[hidden]" for every word that holds a part of the URL."""
    secrets = {piece for pattern in _SECRETS for form in (url, unquote(url)) for piece in re.findall(pattern, form)}

    def censored(word: re.Match[str]) -> str:
        return "[hidden]" if any(secret in word[0] or secret in unquote(word[0]) for secret in secrets) else word[0]

    line = printable(" ".join(re.sub(r"[^\s\"'<>]+", censored, reason).split()))
    return line if len(line) <= _LONGEST_REASON else line[:_LONGEST_REASON] + "…"
