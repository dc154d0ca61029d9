"""Combine the pages of a kernel's listing (the API's list of its submissions): their ids, and the times they cover."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from pipeline.normalize.current_read import CurrentRead
from schemas.api import Submission
from schemas.clock import INSTANT
from schemas.limits import PAGE_SIZE
from schemas.logs import LogRecord, Period
from warehouse.known_state import Span


@dataclass
class ListedPages:
    ids: set[int | None] = field(default_factory=set)  # None stands for a rejected row without an id.
    covers_from: datetime = datetime.max  # The time of the oldest row on the pages that had no date filter.
    _times: dict[int, list[datetime]] = field(default_factory=dict)  # By the read id of each page.
    _with_rejects: set[int] = field(default_factory=set)  # The read ids of the pages that have a rejected row.

    def add(self, read: CurrentRead, submission: Submission) -> None:
        self.ids.add(submission.id)
        if not read.is_date_limited:
            self.covers_from = min(self.covers_from, submission.listed_at)
        # The times covered by an anonymous listing are exported, so they must not reveal the time of a private row.
        if read.is_signed_in or not submission.is_private:
            self._times.setdefault(read.read_id, []).append(submission.listed_at)

    def add_rejected(self, read: CurrentRead, submission_id: int | None) -> None:
        self.ids.add(submission_id)
        self._with_rejects.add(read.read_id)

    def is_empty(self, log_record: LogRecord) -> bool:
        return log_record.is_whole_listing and len(self.ids) < PAGE_SIZE and not (self._times or self._with_rejects)

    def spans(self, log_record: LogRecord) -> list[Span]:
        """The time spans that were read without a gap. Each page gives a span, and overlapping spans are joined."""
        is_from_start = log_record.is_from_start
        if is_from_start is None:
            is_from_start = log_record.is_whole_listing and len(self.ids) != PAGE_SIZE
        # If all rows of a page were rejected, its times are unknown. It may be the oldest page, so no other page can be
        # taken for the start of the listing.
        is_from_start &= self._with_rejects <= self._times.keys()
        oldest_at = min(map(min, self._times.values()), default=None)
        spans = joined(
            Span(min(times), max(times), is_from_start and min(times) == oldest_at)
            for read_id, times in self._times.items()
            if read_id not in self._with_rejects
        )
        return list(_within(log_record.period, spans)) if log_record.period else spans


def joined(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.oldest_at, not span.is_from_start)):
        if merged and span.oldest_at <= merged[-1].newest_at:
            merged[-1] = merged[-1]._replace(newest_at=max(span.newest_at, merged[-1].newest_at))
        else:
            merged.append(span)
    return merged


def _within(period: Period, spans: Iterable[Span]) -> Iterator[Span]:
    """Clip the spans to the period, since the rows outside it were read but not loaded."""
    for span in spans:
        if span.oldest_at < period.start:
            span = Span(period.start - INSTANT, span.newest_at)
        span = span._replace(newest_at=min(span.newest_at, period.end - INSTANT))
        if span.oldest_at <= span.newest_at:
            yield span
