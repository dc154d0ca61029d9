"""What a job (one run of a command that writes, such as `ingest`) reports when it ends."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal

Outcome = Literal["ok", "partial", "failed", "interrupted"]


@dataclass(frozen=True)
class Summary:
    """The fields that a job prints with `--format json`, plus the warnings that it would log when run as a command."""

    job_id: str
    command: str
    outcome: Outcome  # `partial` if some kernels or files failed, or new rows were set aside as invalid.
    is_published: bool  # False if there was nothing new to publish, or the job failed.
    has_news: bool  # Whether the data has changed. A rebuild or an upgrade publishes even if it has not.
    rows_new: int
    rows_changed: int
    rows_quarantined: int
    failures: int  # Kernels, collections or files that could not be read.
    events: int  # How many events, such as changes of rank, the job added to the feed of leaderboard news.
    requests: int
    seconds: float
    started_at: datetime  # In UTC.
    finished_at: datetime
    message: str | None  # Why the job failed, or the first failure of a partial job.
    remarks: str | None = None
    warnings: list[str] = field(default_factory=list)

    def row(self) -> dict[str, object]:
        row = {name: value for name, value in asdict(self).items() if name != "warnings"}
        return row | {"remarks": self.remarks and self.remarks.replace("\n", " ")}  # On one line, as in the log.
