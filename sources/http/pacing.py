"""The rate limit, and the pauses that a server asks for, shared by all connections."""

import math
import threading
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

from sources.http.errors import OutageError

# Requests that leave evenly may arrive a little bunched; this keeps them under the rate where they arrive.
_HEADROOM = 1.03
# How long a server may keep a job waiting without one good reply. Before the first, giving up loses nothing.
_LONGEST_PAUSE_SECONDS = 120
_LONGEST_FIRST_PAUSE_SECONDS = 20
_EPOCH_SECONDS = 1e9  # A reset above this is a point in time, not a duration.


class Pacer:
    def __init__(self, rate: float) -> None:
        self._interval = _HEADROOM / rate if rate else 0.0
        self._turn = threading.Lock()
        self._state = threading.Lock()
        self._next_at = 0.0
        self._thread = threading.local()
        self._stopped = threading.Event()
        self._reason = ""
        self._has_answered = False
        self._refusing_since: float | None = None

    def wait_for_turn(self) -> None:
        with self._turn:
            self.sleep(0)
            while (delay := self._next_at - time.monotonic()) > 0:
                self.sleep(delay)
            self._thread.turn_at = time.monotonic()
            self._hold_for(self._interval)

    def note_sent(self) -> None:
        """A request that leaves late, as after a handshake, puts off the next turn by as much."""
        if self._interval:
            with self._state:
                self._next_at += time.monotonic() - self._thread.turn_at

    def obey(self, headers: Mapping[str, str], is_error: bool) -> None:
        """Pause every connection for as long as a reply asks; a pause too long for one job ends the job."""
        seconds = _retry_after(headers) if is_error else 0.0
        for prefix in ("ratelimit", "x-ratelimit"):
            if headers.get(f"{prefix}-remaining") == "0":
                reset = _number(headers.get(f"{prefix}-reset", ""))
                seconds = max(seconds, reset - time.time() if reset > _EPOCH_SECONDS else reset)
        now = time.monotonic()
        self._has_answered |= not is_error
        self._refusing_since = since = (self._refusing_since or now) if is_error and seconds > 0 else None
        longest = _LONGEST_PAUSE_SECONDS if self._has_answered else _LONGEST_FIRST_PAUSE_SECONDS
        if now + seconds - (since or now) > longest:
            self.stop(f"the server asks for a pause of {seconds:.0f} s; try again after that")
        elif seconds > 0:
            self._hold_for(seconds)

    def sleep(self, seconds: float) -> None:
        if self._stopped.is_set() or (seconds and self._stopped.wait(seconds)):
            raise OutageError(self._reason)

    def stop(self, reason: str) -> None:
        """Make every waiting and future request raise OutageError."""
        self._reason = self._reason or reason
        self._stopped.set()

    def _hold_for(self, seconds: float) -> None:
        with self._state:
            self._next_at = max(self._next_at, time.monotonic() + seconds)


def _retry_after(headers: Mapping[str, str]) -> float:
    """A date is measured from the reply's own, since the server's clock may not be ours."""
    text = headers.get("retry-after", "")
    until = _timestamp(text)
    return _number(text) if until is None else until - (_timestamp(headers.get("date", "")) or time.time())


def _timestamp(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _number(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else 0.0
    except ValueError:
        return 0.0
