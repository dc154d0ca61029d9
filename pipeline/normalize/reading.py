"""One read while it is being folded into facts."""

from schemas.api import Submission
from schemas.logs import Entry, Read
from schemas.records import Json
from sources.registry import adapter_named


class Reading:
    def __init__(self, read_id: int, entry: Entry, read: Read) -> None:
        self.read_id = read_id
        self.entry = entry
        self.read = read
        self.adapter = adapter_named(read.adapter)
        self.is_live = entry.origin == "live"
        self.is_filtered = entry.period is not None or entry.definitions is not None
        self.changed_kernels: set[int | None] = set()
        self._sightings = 0

    @property
    def has_news(self) -> bool:
        return self._sightings > 0 or not self.is_live

    def wants(self, submission: Submission) -> bool:
        period, definitions = self.entry.period, self.entry.definitions
        return (period is None or period.holds(submission.listed_at)) and (
            definitions is None or submission.kernel_name in definitions
        )

    def sighting(self, columns: Json) -> Json:
        """Make a row name this read, which is thereby news."""
        self._sightings += 1
        columns["read_id"] = self.read_id
        columns["position"] = self._sightings
        return columns

    def row(self) -> Json:
        return {
            "read_id": self.read_id,
            "job_id": self.entry.job_id,
            "source": self.adapter.source.name,
            "is_republished": self.adapter.source.is_republisher,
            "adapter": self.adapter.name,
            "authority": self.adapter.authority,
            "origin": self.entry.origin,
            "read_at": self.read.read_at,
            "logged_at": self.entry.logged_at,
            "location": self.read.location,
            "document": self.read.document,
            "is_filtered": self.is_filtered,
        }
