"""Walk one kernel's submissions, newest first, while the list moves under us."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from schemas.api import Submission
from schemas.limits import MAX_PAGES
from schemas.records import Rejected
from sources.http.errors import RequestError
from sources.sol_execbench.api import Api, Reply

PAGE_SIZE = 50
_OVERLAP = 2
_WALKS = 3


class Coverage(Enum):
    WHOLE = auto()  # Every listed row was seen, so a missing one is gone.
    ENOUGH = auto()  # It stopped on purpose, or the server lists no more.
    MOVING = auto()  # It reached the end without a gap, but rows kept arriving at the top.


@dataclass(frozen=True)
class KnownRows:
    """What the last walk found, so that this one can stop early."""

    ids: Set[int]
    awaited: Set[int]  # Known rows whose results may arrive any time.
    total: int


@dataclass
class Listing:
    coverage: Coverage
    total: int
    ids: set[int | str] = field(default_factory=set)
    has_gap: bool = False

    @property
    def is_one_page(self) -> bool:
        """An anonymous listing may end after its first page, whatever its total."""
        return len(self.ids) == PAGE_SIZE < self.total


def walk_listing(
    api: Api,
    kernel_id: int,
    keep: Callable[[Reply], None],
    known: KnownRows | None = None,
    since: datetime | None = None,
) -> Listing:
    """Hand each page to `keep`. The date filters are not sent: a server may ignore or misread them."""
    for _ in range(_WALKS):
        listing = _walk(api, kernel_id, keep, known, since)
        if listing.coverage is not Coverage.MOVING:
            return listing
    if listing.has_gap and listing.is_one_page:
        listing.coverage = Coverage.ENOUGH  # Its later pages were empty every time, so that was no glitch.
    elif listing.has_gap:
        raise RequestError(f"its listing has {len(listing.ids)} rows but a total of {listing.total}, in {_WALKS} walks")
    return listing


def _walk(
    api: Api, kernel_id: int, keep: Callable[[Reply], None], known: KnownRows | None, since: datetime | None
) -> Listing:
    listing, offset = Listing(Coverage.MOVING, 0), 0
    totals: list[int] = []
    previous: list[int | str] = []
    for _ in range(MAX_PAGES):
        reply, data = api.get("/submissions", "submissions", kernel_id=kernel_id, limit=PAGE_SIZE, offset=offset)
        keep(reply)
        rows = [record for record in reply.records if type(record) is Submission]
        page = [row.id for row in rows] + _rejected_identities(reply)
        total = _total_of(data)
        is_repeat = len(page) > 1 and page == previous and total == totals[-1]
        # Rows that arrive during a walk push it back, but not by several pages and as many rows as it has seen.
        is_stuck = offset > 2 * len(listing.ids) + 4 * PAGE_SIZE
        if offset and page and (data.get("offset") == 0 or is_repeat or is_stuck):
            raise RequestError(f"the server ignores `offset`: it answered offset {offset} with an earlier page")
        is_continuous = not offset or len(previous) == 1 or not listing.ids.isdisjoint(page)
        listing.has_gap |= not is_continuous
        listing.ids.update(page)
        listing.total = total
        totals.append(total)

        has_reached_total = offset + len(page) == total or (offset + len(page) > total and len(page) < PAGE_SIZE)
        has_run_dry = not page or (len(page) < len(previous) and len(page) <= _OVERLAP)
        if has_reached_total or has_run_dry:
            return _judged(listing, is_steady=len(set(totals)) == 1)
        if rows and not listing.has_gap and _can_stop(listing, rows, known, since):
            listing.coverage = Coverage.ENOUGH
            return listing
        offset += max(1, len(page) - min(_OVERLAP, len(page) // 2))
        previous = page
    raise RequestError(f"its listing is longer than the limit of {MAX_PAGES:,} pages")


def _judged(listing: Listing, is_steady: bool) -> Listing:
    if is_steady and len(listing.ids) == listing.total and not listing.has_gap:
        listing.coverage = Coverage.WHOLE
    elif is_steady and listing.is_one_page and not listing.has_gap:
        listing.coverage = Coverage.ENOUGH
    elif is_steady:
        listing.has_gap = True
    return listing


def _can_stop(listing: Listing, rows: list[Submission], known: KnownRows | None, since: datetime | None) -> bool:
    if since is not None:
        return max(row.listed_at for row in rows[-_OVERLAP:]) < since
    return (
        known is not None
        and rows[-1].id in known.ids
        and known.awaited <= listing.ids
        # Otherwise a row has appeared or vanished further down.
        and listing.total == known.total + len(listing.ids - known.ids)
    )


def _rejected_identities(reply: Reply) -> list[int | str]:
    """A rejected row counts as listed, by its text if it has no readable id."""
    return [record.submission_id or record.raw for record in reply.records if type(record) is Rejected]


def _total_of(data: dict[str, object]) -> int:
    total = str(data.get("total"))
    if not total.isdecimal():
        raise RequestError(f"its listing has no valid `total` (got {total:.40})")
    if int(total) > MAX_PAGES * PAGE_SIZE:
        raise RequestError(f"its listing of {int(total):,} rows is longer than the limit of {MAX_PAGES:,} pages")
    return int(total)
