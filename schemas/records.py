"""What adapters make of a document: the only things that the rest of the project knows about a source."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from schemas.api import (
    Collection,
    CollectionBoardHead,
    CollectionBoardRow,
    Kernel,
    KernelBoardHead,
    KernelBoardRow,
    KernelSummary,
    ReferenceRow,
    Submission,
    is_private_row,
)

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class KernelList:
    """The ids in a reply of /kernels, those of rejected entries included."""

    ids: list[int]


@dataclass(frozen=True, slots=True)
class CollectionList:
    """The same for /collections."""

    ids: list[int]


@dataclass(frozen=True, slots=True)
class KernelBoard:
    head: KernelBoardHead
    rows: list[KernelBoardRow]
    unread_users: list[int | None]  # Whose rows were rejected; None where not even that could be read.
    references: list[ReferenceRow]


@dataclass(frozen=True, slots=True)
class CollectionBoard:
    head: CollectionBoardHead
    rows: list[CollectionBoardRow]
    references: list[ReferenceRow]


@dataclass(frozen=True, slots=True)
class SubmissionDetail:
    """A submission fetched on its own. It may lack fields, so the row in a listing outranks it."""

    submission: Submission


@dataclass(frozen=True, slots=True)
class RepublishedDefinition:
    """A definition as two valid manifests, from a source that has no kernel ids and no bounds."""

    name: str
    tags: list[str]
    operation: Json
    suite: Json


@dataclass(frozen=True, slots=True)
class RepublishedRun:
    """A result that arrives with its manifests, whose digests the adapter has checked."""

    submission: Submission  # A retraction is a disqualification whose source is the republisher.
    run: Json
    protocol: Json
    environment: Json
    implementation: Json | None = None
    comparison_key: str | None = None  # As stated, so perhaps only a prefix. Checked once the definition is known.
    run_id: str | None = None
    rank: int | None = None
    published_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Rejected:
    """A row for the quarantine."""

    locator: str  # Where in the document, such as "submissions[3]" or "line 12".
    reason: str
    raw: str
    submission_id: int | None = None
    identity: str | None = None  # What makes it the same row again, if not all of `raw`.
    is_private: bool = False

    @classmethod
    def of(cls, locator: str, reason: str, value: object, submission_id: int | None = None) -> "Rejected":
        # Sorted keys give one row one text however its file was saved; the standard library keeps NaN.
        text = json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
        raw = text.encode(errors="backslashreplace").decode()
        return cls(locator, reason, raw, submission_id, is_private=is_private_row(value))


@dataclass(frozen=True, slots=True)
class Drift:
    """A field that the source sends and that no model knows."""

    subject: str
    field: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """Rows that are none of our business, such as another leaderboard's."""

    what: str
    count: int


@dataclass(frozen=True, slots=True)
class Dated:
    """When the records that follow, up to the next `Dated`, were read from their source; None if that is not known."""

    read_at: datetime | None


Record = (
    KernelSummary
    | KernelList
    | Kernel
    | Collection
    | CollectionList
    | Submission
    | SubmissionDetail
    | KernelBoard
    | CollectionBoard
    | RepublishedDefinition
    | RepublishedRun
    | Rejected
    | Drift
    | Skipped
    | Dated
)
