"""Read older submissions when the API serves only the first page of a kernel's listing (list of submissions).

Each request uses the listing's date filter to ask for rows from before the oldest row seen. Ids are never guessed.
"""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime

from schemas.clock import INSTANT
from schemas.limits import MAX_PAGES, PAGE_SIZE
from sources.http.errors import RefusedError, RequestError
from sources.sol_execbench.api import Api, Reply
from sources.sol_execbench.listing import Listing, Page, get_page

_FILTER = "submitted_before_utc"
# One answer without older rows does not show that the filter fails: the kernel may have exactly one page of rows.
_EMPTY_ANSWERS_TO_GIVE_UP = 3


def is_date_limited(reply: Reply) -> bool:
    return f"&{_FILTER}=" in reply.location


class DateFilter:
    """Tracks whether the API's date filter works. Until it is known to work, only one thread at a time tries it."""

    def __init__(self) -> None:
        self.why_not: str | None = None
        self._works = False
        self._empty_answers = 0
        self._trial = threading.Lock()

    def walk_back(
        self, api: Api, kernel_id: int, keep: Callable[[Reply], None], listing: Listing, until: datetime
    ) -> None:
        """Extend `listing` until it has a row that is older than `until`, or the filter can give no more."""
        before = listing.oldest_at
        includes_ties = True  # Ask for the oldest time again, as the page may have ended among rows with that time.
        for _ in range(MAX_PAGES):
            if listing.is_from_start or not until <= listing.oldest_at < datetime.max:
                return
            with nullcontext() if self._works else self._trial:
                page = self._older_page(api, kernel_id, before + INSTANT if includes_ties else before, before)
            if page is None:
                return
            keep(page.reply)
            listing.add(page)
            listing.is_from_start = page.total <= len(page.ids) < PAGE_SIZE
            if listing.oldest_at == before and not includes_ties:
                return  # No valid older row came, so asking again would give the same page.
            # If a whole page had one time, asking for that time again would loop. Skip any other rows with that time.
            includes_ties, before = listing.oldest_at < before, listing.oldest_at
        raise RequestError(f"its listing is longer than the limit of {MAX_PAGES:,} pages")

    def _older_page(self, api: Api, kernel_id: int, before: datetime, oldest_at: datetime) -> Page | None:
        if self.why_not:
            return None
        try:
            page = get_page(api, kernel_id, **{_FILTER: before.isoformat(timespec="microseconds")})
        except RefusedError as refusal:
            self.why_not = f"refuses its date filter (HTTP {refusal.status})"
            return None
        if any(row.listed_at > before for row in page.rows):
            self.why_not = "ignores its date filter"
            return None
        self._works |= any(row.listed_at < oldest_at for row in page.rows)
        if self._works or len(page.ids) == PAGE_SIZE:
            return page
        self._empty_answers += 1
        if self._empty_answers == _EMPTY_ANSWERS_TO_GIVE_UP:
            self.why_not = "serves nothing older through its date filter"
        return None
