"""Page through a kernel's listing (its rows of /submissions, newest first), which may change between requests.

One pass over the pages is a walk. Pages are requested with an overlap, so two pages that share no row reveal a gap.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from schemas.api import Submission
from schemas.limits import MAX_PAGES, PAGE_SIZE
from schemas.records import Rejected
from sources.http.errors import RequestError, UnexpectedReplyError
from sources.sol_execbench.api import Api, Reply

# How many rows consecutive pages share in the first, second and third walk. Rows with equal times may change order
# between requests, so a walk that misses rows is repeated with other page boundaries.
_OVERLAPS = (2, 14, 25)


class Coverage(Enum):
    WHOLE = auto()  # Every served row was seen, so a known row was removed if it is missing from their time span.
    ENOUGH = auto()  # The walk stopped early on purpose, or the server serves no further pages.
    MOVING = auto()  # The walk reached the end, but may have missed rows: the total changed, or did not add up.


@dataclass(frozen=True)
class KnownRows:
    """What earlier reads found, so that a walk can stop when it gets to rows that are already known."""

    ids: Set[int]
    awaited: Set[int]  # Known rows that were still being evaluated. The walk must see them again.
    total: int


@dataclass
class Listing:
    coverage: Coverage
    total: int
    ids: set[int | str] = field(default_factory=set)
    has_gap: bool = False
    oldest_at: datetime = datetime.max
    is_from_start: bool = False  # The kernel is known to have no older rows.

    @property
    def may_be_cut(self) -> bool:
        """Whether older rows may be hidden: without a token the API serves one page, whatever total it states."""
        return len(self.ids) == PAGE_SIZE <= self.total

    def add(self, page: "Page") -> None:
        self.ids.update(page.ids)
        self.oldest_at = min([self.oldest_at, *(row.listed_at for row in page.rows)])


@dataclass(frozen=True)
class Page:
    reply: Reply
    rows: list[Submission]
    ids: list[int | str]  # Includes the rows that failed validation. The raw text replaces an unreadable id.
    total: int
    stated_offset: object


def get_page(api: Api, kernel_id: int, **query: str | int) -> Page:
    reply, data = api.get("/submissions", "submissions", kernel_id=kernel_id, limit=PAGE_SIZE, **query)
    rows = [record for record in reply.records if isinstance(record, Submission)]
    rejected = [record.submission_id or record.raw for record in reply.records if isinstance(record, Rejected)]
    return Page(reply, rows, [row.id for row in rows] + rejected, _total_of(data), data.get("offset"))


def walk_listing(
    api: Api,
    kernel_id: int,
    keep: Callable[[Reply], None],
    known: KnownRows | None = None,
    since: datetime | None = None,
) -> Listing:
    """Pass each page to `keep`. No date filter is sent, so a row missing from the walked range is really gone."""
    for overlap in _OVERLAPS:
        listing = _walk(api, kernel_id, keep, known, since, overlap)
        if listing.coverage is not Coverage.MOVING:
            return listing
    if listing.has_gap and listing.may_be_cut:
        listing.coverage = Coverage.ENOUGH  # Every walk ended after one page, so the server cuts the listing there.
    elif listing.has_gap:
        raise RequestError(
            f"its listing has {len(listing.ids)} rows but a total of {listing.total}, in {len(_OVERLAPS)} walks"
        )
    return listing


def _walk(
    api: Api,
    kernel_id: int,
    keep: Callable[[Reply], None],
    known: KnownRows | None,
    since: datetime | None,
    overlap: int,
) -> Listing:
    listing, offset = Listing(Coverage.MOVING, 0), 0
    totals: list[int] = []
    previous: list[int | str] = []
    for _ in range(MAX_PAGES):
        page = get_page(api, kernel_id, offset=offset)
        keep(page.reply)
        size = len(page.ids)
        is_repeat = size > 1 and page.ids == previous and page.total == totals[-1]
        # New rows shift old ones to higher offsets, so the offset may run ahead of the count of distinct rows seen. If
        # it runs this far ahead, the server is repeating pages.
        is_stuck = offset > 2 * len(listing.ids) + 4 * PAGE_SIZE
        if offset and size and (page.stated_offset == 0 or is_repeat or is_stuck):
            raise RequestError(f"the server ignores `offset`: it answered offset {offset} with an earlier page")
        is_continuous = not offset or len(previous) == 1 or not listing.ids.isdisjoint(page.ids)
        listing.has_gap |= not is_continuous
        listing.add(page)
        listing.total = page.total
        totals.append(page.total)

        has_reached_total = offset + size == page.total or (offset + size > page.total and size < PAGE_SIZE)
        has_no_more_rows = not size or (size < len(previous) and size <= overlap)
        if has_reached_total or has_no_more_rows:
            is_steady = len(set(totals)) == 1
            if is_steady and not listing.has_gap and (len(listing.ids) == listing.total or listing.may_be_cut):
                listing.coverage = Coverage.WHOLE
                listing.is_from_start = not listing.may_be_cut
            elif is_steady:
                listing.has_gap = True
            return listing
        if page.rows and not listing.has_gap and _can_stop(listing, page.rows, known, since):
            listing.coverage = Coverage.ENOUGH
            return listing
        offset += max(1, size - min(overlap, size // 2))
        previous = page.ids
    raise RequestError(f"its listing is longer than the limit of {MAX_PAGES:,} pages")


def _can_stop(listing: Listing, rows: list[Submission], known: KnownRows | None, since: datetime | None) -> bool:
    if since is not None:
        return max(row.listed_at for row in rows[-2:]) < since
    return (
        known is not None
        and rows[-1].id in known.ids
        and known.awaited <= listing.ids
        # If the new rows do not explain the total, a row has appeared or vanished on a later page.
        and listing.total == known.total + len(listing.ids - known.ids)
    )


def _total_of(data: dict[str, object]) -> int:
    total = str(data.get("total"))
    if not total.isdecimal():
        raise UnexpectedReplyError(f"its listing has no valid `total` (got {total:.40})")
    if int(total) > MAX_PAGES * PAGE_SIZE:
        raise RequestError(f"its listing of {int(total):,} rows is longer than the limit of {MAX_PAGES:,} pages")
    return int(total)
