"""The rate limit, and the pauses that a server asks for, shared by all connections."""

import threading
import time
from dataclasses import dataclass

import httpx

from sources.http.errors import OutageError
from sources.http.headers import pause_seconds

# Send 3% slower than the rate, because the network can bunch up evenly spaced requests before the server counts them.
_HEADROOM = 1.03
# The longest that a job waits while the server refuses every request. The shorter limit applies until the first good
# reply, since a job that gives up so early loses no work.
_LONGEST_PAUSE_SECONDS = 120
_LONGEST_FIRST_PAUSE_SECONDS = 30
# After a 429 that does not say how long to wait, requests go one at a time, and the wait between them doubles.
_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 1, 10
_POLL_SECONDS = 0.25  # How soon waiting connections notice that a back-off has ended.


@dataclass
class _Backoff:
    started_at: float
    next_at: float
    gap: float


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
        self._backoff: _Backoff | None = None

    def wait_for_turn(self) -> None:
        with self._turn:
            self.sleep(0)
            while (delay := self._try_turn()) > 0:
                self.sleep(min(delay, _POLL_SECONDS))

    @property
    def last_turn_at(self) -> float:
        """When the calling thread's latest request was let through."""
        return float(self._thread.turn_at)

    def note_sent(self, turn_at: float) -> None:
        """Delay the next request by as long as this one took to be sent, which may have included a TLS handshake."""
        if self._interval:
            with self._state:
                self._next_at += time.monotonic() - turn_at

    def obey(self, response: httpx.Response) -> None:
        """Pause every connection for as long as a reply asks; a pause too long for one job ends the job."""
        asked = pause_seconds(response)
        if response.has_redirect_location and asked <= 0:
            return  # A redirect is neither a success nor a refusal; the reply at its target decides.
        is_refusal = response.is_error or response.has_redirect_location
        with self._state:
            now = time.monotonic()
            if asked > 0:
                self._next_at = max(self._next_at, now + asked)
            if response.status_code == httpx.codes.TOO_MANY_REQUESTS and asked <= 0:
                self._backoff = self._backoff or _Backoff(now, now + _FIRST_BACKOFF_SECONDS, _FIRST_BACKOFF_SECONDS)
            elif self._backoff and self.last_turn_at > self._backoff.started_at:
                self._backoff = None  # Only a request sent since the refusal can show that the limit is over.
            self._has_answered |= not is_refusal
            self._refusing_since = (self._refusing_since or now) if is_refusal and asked > 0 else None
            longest = _LONGEST_PAUSE_SECONDS if self._has_answered else _LONGEST_FIRST_PAUSE_SECONDS
            if now + asked - (self._refusing_since or now) > longest:
                self.stop(f"the server asks for a pause of {asked:.0f} s; try again after that")
            elif self._backoff and self._backoff.next_at - self._backoff.started_at > longest:
                waited = now - self._backoff.started_at
                self.stop(f"the server has answered HTTP 429 for {waited:.0f} s; try again later, at a lower --rate")

    def sleep(self, seconds: float) -> None:
        if self._stopped.is_set() or (seconds and self._stopped.wait(seconds)):
            raise OutageError(self._reason)

    def stop(self, reason: str) -> None:
        """Make every waiting and future request raise OutageError."""
        self._reason = self._reason or reason
        self._stopped.set()

    def _try_turn(self) -> float:
        """Take the next turn if it is due; otherwise return the seconds until it is."""
        with self._state:
            now, backoff = time.monotonic(), self._backoff
            if (delay := max(self._next_at, backoff.next_at if backoff else 0) - now) > 0:
                return delay
            self._thread.turn_at, self._next_at = now, now + self._interval
            if backoff:
                backoff.gap = min(2 * backoff.gap, _LONGEST_BACKOFF_SECONDS)
                backoff.next_at = now + backoff.gap
            return 0
