"""The context of one read (a reply or a file) while its parsed records become facts, the rows of the base tables."""

import re
from collections.abc import Callable, Hashable
from datetime import timedelta
from typing import Any, TypeVar

from schemas.api import Submission
from schemas.logs import LogRecord, Read
from schemas.records import Json
from sources.registry import adapter_named

ResultT = TypeVar("ResultT")


class CurrentRead:
    def __init__(self, read_id: int, sequence: int, log_record: LogRecord, read: Read) -> None:
        self.read_id = read_id
        self.sequence = sequence
        self.log_record = log_record
        self.origin = log_record.origin
        self.location = read.location
        # Date a cached reply by when the server made it: the time we read it, minus its Age header.
        self.read_at = read.read_at - timedelta(seconds=read.age_s)
        self.is_first_page = read is next((page for page in log_record.reads if page.is_listing), None)
        self.is_listing = read.is_listing
        self.is_date_limited = read.is_date_limited
        self.adapter = adapter_named(read.adapter)
        self.is_live = log_record.origin == "live"
        self.is_signed_in = log_record.is_signed_in is True
        # A reply to a request without the API token is wholly public, so even its invalid rows may be shared. From any
        # other reply or file, only valid public rows are shared.
        self.is_anonymous = log_record.is_signed_in is False
        self.is_filtered = log_record.period is not None or log_record.definitions is not None
        # The cache of `once`, shared by all reads of the same document.
        self.cache: dict[Hashable, tuple[Any, object]] | None = None
        self._read = read
        self._fact_count = 0

    def part(self, index: int, sequence: int) -> "CurrentRead":
        """The read of one reply within a file that bundles several replies, each of which may have its own date."""
        part = CurrentRead(self.read_id + index, sequence, self.log_record, self._read)
        if date := self._read.dates[index]:
            part.origin, part.read_at = "dated", date
        return part

    @property
    def has_news(self) -> bool:
        return self._fact_count > 0 or not self.is_live

    def once(self, function: Callable[..., ResultT], record: object, *more: Hashable) -> ResultT:
        """Call `function(record, *more)`, cached across the reads of one document. Do not mutate the result."""
        if self.cache is None:
            return function(record, *more)
        if (found := self.cache.get(key := (function, id(record), more))) is None:
            # The record is kept with the result, so that no other object can take its id.
            found = self.cache[key] = function(record, *more), record
        result: ResultT = found[0]
        return result

    def wants(self, submission: Submission) -> bool:
        period, definitions = self.log_record.period, self.log_record.definitions
        return (period is None or period.contains(submission.listed_at)) and (
            definitions is None or submission.kernel_name in definitions
        )

    def fact(self, **columns: object) -> Json:
        """Build a fact row that names this read as its source. This also marks the read as having added data."""
        self._fact_count += 1
        return columns | {"read_id": self.read_id, "position": self._fact_count}

    def row(self) -> Json:
        return {
            "read_id": self.read_id,
            "sequence": self.sequence,
            "job_id": self.log_record.job_id,
            "source": self.adapter.source.name,
            "is_republished": self.adapter.source.is_republisher,
            "adapter": self.adapter.name,
            "authority": self.adapter.authority,
            "origin": self.origin,
            "read_at": self.read_at,
            "logged_at": self.log_record.logged_at,
            "location": self.location,
            "public_location": self._public_location(),
            "document": self._read.document,
            "is_part": bool(self._read.dates),
            "is_filtered": self.is_filtered,
        }

    def _public_location(self) -> str | None:
        """The URL to share: None for a file, a mirror or a signed-in read. A URL given to `load` loses its query."""
        if self.is_signed_in or not self.location.startswith(self.adapter.source.home_url + "/"):
            return None
        return self.location if self.is_live else re.split("[?#]", self.location)[0]
