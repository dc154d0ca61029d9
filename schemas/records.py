"""The records that adapters parse out of a reply or a file. The rest of the project never sees a source's format."""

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
    """The ids in a reply of /kernels, including the ids of items that failed validation."""

    ids: list[int]


@dataclass(frozen=True, slots=True)
class CollectionList:
    """The ids in a reply of /collections, including the ids of items that failed validation."""

    ids: list[int]


@dataclass(frozen=True, slots=True)
class KernelBoard:
    head: KernelBoardHead
    rows: list[KernelBoardRow]
    unread_users: list[int | None]  # The user id of each rejected row, or None if the id is unreadable too.
    references: list[ReferenceRow]


@dataclass(frozen=True, slots=True)
class CollectionBoard:
    head: CollectionBoardHead
    rows: list[CollectionBoardRow]
    references: list[ReferenceRow]


@dataclass(frozen=True, slots=True)
class SubmissionDetail:
    """A reply of /submissions/{id} that has per-case results but lacks other fields.

    If /submissions has a row for the same submission, that fuller row is preferred.
    """

    submission: Submission


@dataclass(frozen=True, slots=True)
class RepublishedDefinition:
    """A kernel as the KernelIndex site describes it: two validated JSON manifests, with no id and no latency bounds."""

    name: str
    tags: list[str]
    operation: Json
    suite: Json


@dataclass(frozen=True, slots=True)
class RepublishedRun:
    """A result copied from KernelIndex, with the JSON manifests that describe it. Their hashes have been checked."""

    submission: Submission  # If KernelIndex has retracted the run, this is marked as disqualified by KernelIndex.
    run: Json
    protocol: Json
    environment: Json
    implementation: Json | None = None
    # A hash that comparable runs share, or a prefix of it. It is checked once the kernel's definition is known.
    comparison_key: str | None = None
    run_id: str | None = None
    rank: int | None = None
    published_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Rejected:
    """A row that could not be read. It goes to the quarantine table instead of being loaded."""

    locator: str  # Where in the document, such as "submissions[3]" or "line 12".
    reason: str
    raw: str
    submission_id: int | None = None
    identity: str | None = None  # `raw` without changing fields such as the rank, to recognise the same bad row again.
    is_private: bool = False

    @classmethod
    def of(cls, locator: str, reason: str, value: object, submission_id: int | None = None) -> "Rejected":
        # Keys are sorted so that a row has the same text however its file was saved. orjson would turn NaN into null.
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
    """A count of rows that were left out on purpose, such as the runs of another leaderboard."""

    what: str
    count: int


@dataclass(frozen=True, slots=True)
class Dated:
    """Gives the read time of the records that follow, up to the next `Dated`. None if the time is not known."""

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
