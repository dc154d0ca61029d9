"""The ways a request fails: temporarily, permanently, or because the whole service is unavailable."""

from schemas.errors import PipelineError


class RequestError(PipelineError):
    """One request failed. The rest of the job may still succeed."""


class TransientError(RequestError):
    """Another attempt may succeed."""


class RateLimitedError(TransientError):
    """A 429 answer."""


class UnexpectedReplyError(TransientError):
    """The reply is valid JSON, but lacks the fields that identify the expected kind of reply."""


class RefusedError(RequestError):
    """A 4xx answer, which asking again would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class BlockedError(RefusedError):
    """A 403 with a page instead of JSON: a firewall's answer, not the API's."""


class OutageError(PipelineError):
    """No further request should be made."""


class OverBudgetError(OutageError):
    """The client has made as many requests as it was allowed."""
