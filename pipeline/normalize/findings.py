"""What was noticed while API replies were turned into table rows. A job uses it to tell if fetching them succeeded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipeline.normalize.current_read import CurrentRead


@dataclass
class Findings:
    has_suspect_reply: bool = False  # A reply looked wrong and was not applied, so our data may be out of date.
    has_changed_standings: bool = False  # A published ranking has changed, or a kernel is in another collection.
    # For each reply, its number of rows and the reason for each rejected row. All pages of /submissions are one reply.
    _rows: Counter[str] = field(default_factory=Counter)
    _reasons: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def count(self, read: CurrentRead, rows: int) -> None:
        self._rows[_reply_of(read)] += rows

    def reject(self, read: CurrentRead, reason: str) -> None:
        self._reasons[_reply_of(read)].append(reason)

    @property
    def unusable(self) -> str | None:
        """If most rows of a reply were rejected, the commonest reason."""
        for reply, reasons in self._reasons.items():
            if 2 * len(reasons) > self._rows[reply]:
                return f"most of a reply is unusable: {Counter(reasons).most_common(1)[0][0]}"
        return None


def _reply_of(read: CurrentRead) -> str:
    return "listing" if read.is_listing else read.location
