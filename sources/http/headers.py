"""What a reply's headers say about time: its date, its age, and the pause that the server asks for."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from schemas.clock import utc_now

# A rate limit's reset value may be seconds to wait, a Unix time in seconds, or a Unix time in milliseconds. These two
# thresholds tell the three apart.
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12


def first_line(headers: httpx.Headers, name: str) -> str:
    """The first value of a header. Each proxy on the way may repeat the header, and httpx would join the values."""
    return next(iter(headers.get_list(name)), "")


def served_at(headers: httpx.Headers) -> datetime | None:
    return _date(first_line(headers, "date"))


def age_seconds(headers: httpx.Headers) -> int:
    """How long a cache has held the reply. Of several values the first counts (RFC 9111, 5.1)."""
    age = first_line(headers, "age").partition(",")[0].strip()
    return int(age) if re.fullmatch("[0-9]{1,10}", age) else 0


def pause_seconds(response: httpx.Response) -> float:
    """How long the server asks us to wait: its Retry-After, or else the time until a used-up rate limit resets.

    The rate-limit headers of a cached reply are ignored, since they are old and may be about another client.
    """
    headers = response.headers
    resets = [] if age_seconds(headers) else list(_resets(headers))
    delays = list(_retry_delays(headers)) if resets or not response.is_success else []
    return max([0.0, *(delays or resets)])


def _retry_delays(headers: httpx.Headers) -> Iterator[float]:
    for text in headers.get_list("retry-after"):
        if until := _date(text):
            yield (until - _server_time(headers)).total_seconds()
        else:
            yield from _numbers(text)


def _resets(headers: httpx.Headers) -> Iterator[float]:
    """The seconds until each used-up rate limit resets."""
    limits: list[tuple[float, float]] = []
    for name in ("ratelimit", "x-ratelimit"):
        remaining, resets = (_numbers(headers.get(f"{name}-{part}", "")) for part in ("remaining", "reset"))
        limits += zip(remaining, resets, strict=False)
    # The combined header is `limit=9, remaining=0, reset=5`, or a list of policies such as `"burst";r=0;t=5`.
    for line in headers.get_list("ratelimit"):
        for policy in [line] if "remaining" in line else line.split(","):
            fields = dict(re.findall(r"(\w+)\s*=\s*([\d.]+)", policy))
            remaining = _numbers(fields.get("remaining") or fields.get("r", ""))
            limits += zip(remaining, _numbers(fields.get("reset") or fields.get("t", "")), strict=False)
    for reset in (reset for left, reset in limits if left == 0):
        seconds = reset / 1000 if reset > _EPOCH_MILLISECONDS else reset
        yield seconds - _server_time(headers).replace(tzinfo=UTC).timestamp() if seconds > _EPOCH_SECONDS else seconds


def _server_time(headers: httpx.Headers) -> datetime:
    """The present time by the server's clock, which may differ from ours. Waits for a given time count from it."""
    return served_at(headers) or utc_now()


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def _numbers(text: str) -> list[float]:
    """The numbers in a comma-separated list. Empty unless every item is a finite number from 0 up."""
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        return []
    return numbers if all(0 <= number < math.inf for number in numbers) else []
