"""The data that the local imitation of the leaderboard's API serves, and the boards (rankings) computed from it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from math import inf

from pipeline.demo.totals import RESULT_FIELDS, Json, Timings, board_speedup, column, geomean, totals
from schemas.api import COLLECTION_OF_TAG, IN_FLIGHT_STATUSES
from schemas.clock import utc_now

COLLECTION_TAGS = dict(enumerate(COLLECTION_OF_TAG, start=1))
_EVALUATION_TIME = timedelta(seconds=20)


@dataclass
class Upstream:
    """Plain data in the API's own shapes. Nothing is cached, so any of it may be changed between requests."""

    kernels: dict[int, Json] = field(default_factory=dict)
    rows: dict[int, list[Json]] = field(default_factory=dict)  # By kernel id, in any order.
    timings: dict[int, Timings] = field(default_factory=dict)  # By submission id.
    usernames: dict[int, str] = field(default_factory=dict)
    tokens: dict[str, int] = field(default_factory=dict)  # The user id of each bearer token.
    collections: dict[int, str] = field(default_factory=COLLECTION_TAGS.copy)  # By id, the tag of its kernels.
    default_stack: str = "v1.1"
    window: int | None = None  # The API lists only this many of a kernel's newest rows, whatever the filters.
    cap: int | None = None  # The API lists only this many of the rows that match a request's filters.
    has_true_total: bool = False  # With `cap`, the total in the reply still counts the rows that were cut off.
    last_id: int = 0

    def submit(
        self,
        kernel_id: int,
        user_id: int,
        at: datetime | None = None,
        *,
        speedup: float = 1.25,
        timings: Timings | None = None,
        **overrides: object,
    ) -> Json:
        """Add and return a row, by default public and submitted now. Without `timings`, each case has `speedup`."""
        kernel = self.kernels[kernel_id]
        at = at or utc_now()
        status = overrides.get("status", "COMPLETED")
        self.last_id += 1
        row: Json = {
            "id": self.last_id,
            "type": "kernel",
            "user_id": user_id,
            "username": self.username(user_id),
            "kernel_id": kernel_id,
            "kernel_name": kernel["name"],
            "kernel_title": kernel["title"],
            "collection_id": None,
            "collection_submission_id": None,
            "collection_title": None,
            "submission_mode": "release",
            "status": status,
            **dict.fromkeys(RESULT_FIELDS),
            "benchmark_results": None,
            "gpu_type": kernel["gpu_types"][0],
            "worker_id": "synthetic-worker",
            "evaluation_stack_version": self.default_stack,
            "is_disqualified": False,
            "disqualification_reason": None,
            "disqualification_source": None,
            "disqualified_at": None,
            "submitted_at": _stamp(at),
            "finished_at": None if status in IN_FLIGHT_STATUSES else _stamp(at + _EVALUATION_TIME),
            "error_log": None,
            "original_filename": None,
        }
        if status == "COMPLETED":
            timings = timings or [round(ms / speedup, 6) for ms in column(kernel, "baseline_latency_ms")]
            self.timings[self.last_id] = timings
            row |= totals(kernel, timings)
        row |= overrides
        self.rows.setdefault(kernel_id, []).append(row)
        return row

    def rename(self, user_id: int, username: str) -> None:
        self.usernames[user_id] = username
        for row in self.all_rows():
            if row["user_id"] == user_id:
                row["username"] = username

    def disqualify(self, row: Json, at: datetime | None = None, reason: str = "Synthetic disqualification") -> None:
        row["is_disqualified"] = True
        row["disqualification_reason"] = reason
        row["disqualification_source"] = "synthetic-review"
        row["disqualified_at"] = _stamp(at or utc_now())

    def username(self, user_id: int) -> str:
        return self.usernames.setdefault(user_id, f"synthetic-{user_id:02}")

    def all_rows(self) -> Iterator[Json]:
        return chain.from_iterable(self.rows.values())

    def members(self, collection_id: int | None) -> list[int]:
        """The kernel ids of a collection; None stands for all kernels."""
        if collection_id is None:
            return list(self.kernels)
        return [key for key, kernel in self.kernels.items() if self.collections[collection_id] in kernel["tags"]]

    def ranking(self, kernel_id: int, gpu: str, stack: str) -> list[Json]:
        """The entrants of a kernel's board: each user's best eligible result, the newer first on a tie."""
        contenders = [
            row
            for row in self.rows.get(kernel_id, ())
            if row["evaluation_stack_version"] == stack and row["gpu_type"] == gpu and _is_eligible(row)
        ]
        best: dict[int, Json] = {}
        for row in sorted(contenders, key=lambda row: (row["sol_score"], listed_at(row)), reverse=True):
            best.setdefault(row["user_id"], row)
        entries: list[Json] = []
        for rank, row in enumerate(best.values(), start=1):
            entries.append(
                {
                    "rank": rank,
                    "submission_id": row["id"],
                    **{name: row[name] for name in ("user_id", "username", "sol_score", "latency_ms")},
                    **{name: row[name] for name in ("fast_1_count", "fast_1_total", "submitted_at")},
                    "sol_score_diff": round(row["sol_score"] - entries[-1]["sol_score"], 6) if entries else None,
                    "avg_speedup": board_speedup(self.kernels[kernel_id], row["latency_ms"]),
                }
            )
        return entries

    def standings(self, collection_id: int | None, gpu: str, stack: str) -> list[Json]:
        """The entrants of a collection's board, by the exact sum of their best scores, the newer first on a tie."""
        members = self.members(collection_id)
        results = defaultdict(list)
        for kernel_id in members:
            for entry in self.ranking(kernel_id, gpu, stack):
                results[entry["user_id"]].append(entry)
        ordered = sorted(results.values(), key=lambda own: (_millionths(own), max(map(listed_at, own))), reverse=True)
        return [_standing(rank, own, len(members)) for rank, own in enumerate(ordered, start=1)]


def listed_at(row: Json) -> str:
    """The time by which rows are sorted. It stays text, so that a test can serve a row with an invalid date."""
    return str(row.get("submitted_at") or row.get("finished_at") or "")


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def _is_eligible(row: Json) -> bool:
    return (
        (row["submission_mode"], row["status"], row["type"]) == ("release", "COMPLETED", "kernel")
        and row["is_correct"] is True
        and not row["is_disqualified"]
        and all(isinstance(row[name], int | float) and 0 <= row[name] < inf for name in ("sol_score", "latency_ms"))
        and row["latency_ms"] > 0
    )


def _millionths(entries: list[Json]) -> int:
    return sum(round(entry["sol_score"] * 1e6) for entry in entries)


def _standing(rank: int, entries: list[Json], kernel_count: int) -> Json:
    latest = max(entries, key=listed_at)
    return {
        "rank": rank,
        **{name: latest[name] for name in ("submission_id", "user_id", "username", "submitted_at")},
        "sol_score": round(_millionths(entries) / kernel_count / 1e6, 6),
        "fast_1_count": sum(entry["fast_1_count"] or 0 for entry in entries),
        "fast_1_total": sum(entry["fast_1_total"] or 0 for entry in entries),
        "solved_count": len(entries),
        "solved_total": kernel_count,
        "avg_speedup": round(geomean([max(entry["avg_speedup"], 1e-4) for entry in entries]), 4),
    }
