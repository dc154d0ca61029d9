"""The checks of `pipeline doctor` on how much history the API gives.

A kernel's listing is its rows of /submissions, newest first. A listing is cut if the API serves only its first page.
The API's date filter may still give the older rows.
"""

from contextlib import suppress
from dataclasses import replace

from pipeline.doctor.sample import Sample
from pipeline.doctor.verdict import REPORT, Verdict, not_checked
from pipeline.text.formatting import counted
from schemas.api import KernelSummary
from schemas.limits import PAGE_SIZE
from sources.http.errors import RefusedError
from sources.sol_execbench.api import Api
from sources.sol_execbench.listing import Listing, get_page
from sources.sol_execbench.older_rows import DateFilter

_NO_LISTING = not_checked("no listing could be read")
_LAST_ROWS = 10  # How many rows to ask for at the listing's end. One is too few, as a row may be removed meanwhile.
# A kernel's submission count includes private rows, so even a whole listing may be 10 rows or 20% short of the count.
_FEW_PRIVATE_ROWS, _PRIVATE_SHARE = 10, 0.2
_OTHER_SOURCES = "run `ingest` often from now on, and see docs/history.md for other sources of the past"


def check_listing_limit(api: Api, sample: Sample) -> Verdict:
    kernel = sample.listed[0]
    if not (listing := sample.kernels[kernel.id].listing):
        return _NO_LISTING
    served = _rows_served(api, kernel, listing)
    count = max(kernel.submission_count or 0, listing.total)
    if served is None or served not in (PAGE_SIZE, listing.total):
        return Verdict(
            "fault",
            f"Kernel {kernel.id} states {listing.total:,} rows, but paging reaches neither all of them nor exactly "
            f"{PAGE_SIZE}. An ingest would fail on such kernels: {REPORT}.",
        )
    seen = f"The busiest kernel, {kernel.id}, lists {served:,} of its {counted(count, 'submission')}."
    if served == PAGE_SIZE < count:
        return Verdict(
            "warning",
            f"{seen} So a first ingest gets {_share(sample, served)}. Today's boards will be right, and past ones "
            "marked incomplete. The next check tells whether `backfill` gets the rest.",
        )
    if count - served > max(_FEW_PRIVATE_ROWS, count * _PRIVATE_SHARE):
        return Verdict(
            "warning",
            f"{seen} Unless the rest are private, a first ingest gets {_share(sample, served)}. Jobs know only a cut "
            f"at {PAGE_SIZE} rows, and would wrongly call past boards complete: {REPORT}.",
        )
    return Verdict("ok", f"{seen} No limit was met, so a first ingest should get all public submissions.")


def check_date_filter(api: Api, sample: Sample) -> Verdict:
    kernel = sample.listed[0]
    fetch = sample.kernels[kernel.id]
    if not fetch.listing:
        return _NO_LISTING
    times = sorted({row.listed_at for row in fetch.rows})
    if len(times) < 3:
        return not_checked("too few submissions were read to try it on")
    # If the listing was cut, ask for rows older than all that were read. Otherwise ask for the older half again.
    has_older = fetch.listing.may_be_cut and max(fetch.listing.total, kernel.submission_count or 0) > PAGE_SIZE
    before = times[0 if has_older else len(times) // 2]
    listing, date_filter = replace(fetch.listing, ids=set(), oldest_at=before, is_from_start=False), DateFilter()
    date_filter.walk_back(api, kernel.id, lambda _reply: None, listing, until=before)
    if listing.oldest_at < before:
        return Verdict(
            "ok",
            f"It serves older rows, on kernel {kernel.id} back to {listing.oldest_at.date()} in one request. "
            "`pipeline backfill` will fetch whatever the first ingest cannot.",
        )
    return Verdict(
        "warning",
        f"The API {date_filter.why_not or 'serves nothing older through its date filter'}, so `backfill` gets no more "
        f"than a listing shows. If listings are cut, {_OTHER_SOURCES}.",
    )


def _share(sample: Sample, limit: int) -> str:
    counts = [kernel.submission_count or 0 for kernel in sample.listed]
    reached, total = sum(min(count, limit) for count in counts), sum(counts)
    return f"at most {reached:,} of the site's {total:,} ({reached / total:.0%})" if total else "only the newest"


def _rows_served(api: Api, kernel: KernelSummary, listing: Listing) -> int | None:
    """How many rows paging reaches, if that is one page or all rows. None otherwise, or if the API ignores `offset`."""
    first_page = len(listing.ids)
    if listing.total <= first_page:
        return first_page

    def ids_from(offset: int) -> set[int | str]:
        with suppress(RefusedError):
            return set(get_page(api, kernel.id, offset=offset).ids)
        return set()

    if last_rows := ids_from(max(first_page, listing.total - _LAST_ROWS)):
        return None if last_rows == listing.ids else listing.total
    return None if ids_from(first_page) - listing.ids else first_page
