"""What normalizing one log record found out about its replies. A job uses it to decide whether the fetch succeeded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipeline.normalize.current_read import CurrentRead


@dataclass
class Findings:
    has_suspect_reply: bool = False  # A reply was not accepted, so what we know of its subject may be out of date.
    has_changed_standings: bool = False  # A board has changed, or a kernel has moved to another collection.
    # Both are keyed by reply. All pages of a listing count as one reply.
    _rows: Counter[str] = field(default_factory=Counter)
    _reasons: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def count(self, read: CurrentRead, rows: int) -> None:
        self._rows[_reply_of(read)] += rows

    def reject(self, read: CurrentRead, reason: str) -> None:
        self._reasons[_reply_of(read)].append(reason)

    @property
    def unusable(self) -> str | None:
        """If most of a reply was quarantined, the commonest reason."""
        for reply, reasons in self._reasons.items():
            if 2 * len(reasons) > self._rows[reply]:
                return f"most of a reply is unusable: {Counter(reasons).most_common(1)[0][0]}"
        return None


def _reply_of(read: CurrentRead) -> str:
    return "listing" if read.is_listing else read.location
