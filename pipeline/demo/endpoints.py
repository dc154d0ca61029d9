"""The endpoints of the stand-in (the local imitation of the API), answered from the data in an `Upstream`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from pipeline.demo.totals import Json, benchmark_results, board_speedup, column, geomean
from pipeline.demo.upstream import Upstream, listed_at
from schemas.api import COLLECTION_OF_TAG
from schemas.clock import parse_time

_DEFAULT_PAGE, _LARGEST_PAGE = 20, 50
_EQUALITY_FILTERS = ("user_id", "username", "status", "gpu_type", "evaluation_stack_version")


class RefusedError(Exception):
    """A request that gets an error reply."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


@dataclass(frozen=True)
class Endpoints:
    """Answers one request. `holder` is the id of the user whose token came with the request, if any."""

    upstream: Upstream
    query: Mapping[str, str]
    holder: int | None

    def get(self, path: str) -> Json:
        """The `data` of the reply."""
        match path.strip("/").split("/"):
            case ["me"]:
                user_id = self._signed_in()
                name = self.upstream.username(user_id)
                return {"user": {"id": user_id, "username": name, "email": f"synthetic-{user_id}@example.invalid"}}
            case ["kernels"]:
                return {"kernels": [self._kernel_summary(kernel) for kernel in self.upstream.kernels.values()]}
            case ["kernels", key]:
                return self.upstream.kernels[_known(key, self.upstream.kernels)]
            case ["collections"]:
                return {"collections": [self._collection(key) for key in self.upstream.collections]}
            case ["collections", key]:
                collection_id = _known(key, self.upstream.collections)
                return self._collection(collection_id) | {"kernel_ids": self.upstream.members(collection_id)}
            case ["submissions"]:
                return self._page()
            case ["submissions", key]:
                return self._submission(_natural(key))
            case ["leaderboard", "kernel", key, gpu]:
                return self._kernel_board(_known(key, self.upstream.kernels), gpu)
            case ["leaderboard", "collection", key, gpu]:
                return self._collection_board(_known(key, self.upstream.collections), gpu)
        raise RefusedError(404, "Not Found")

    @property
    def _stack(self) -> str:
        return self.query.get("evaluation_stack_version", self.upstream.default_stack)

    def _signed_in(self) -> int:
        if self.holder is None:
            raise RefusedError(401, "Not authenticated")
        return self.holder

    def _is_visible(self, row: Json) -> bool:
        return row.get("submission_mode") != "private" or (self.holder is not None and row["user_id"] == self.holder)

    def _count(self, kernel_ids: Iterable[int]) -> int:
        """Count the kernels' submissions. Like the real API, this includes private rows that /submissions hides."""
        return sum(len(self.upstream.rows.get(key, ())) for key in kernel_ids)

    def _kernel_summary(self, kernel: Json) -> Json:
        summary = {name: kernel[name] for name in ("id", "name", "title", "gpu_types", "tags")}
        return summary | {"submission_count": self._count([kernel["id"]])}

    def _collection(self, collection_id: int) -> Json:
        tag, members = self.upstream.collections[collection_id], self.upstream.members(collection_id)
        return {
            "id": collection_id,
            "name": COLLECTION_OF_TAG.get(tag, tag.lower()),
            "title": f"Synthetic {tag}",
            "gpu_types": sorted({gpu for key in members for gpu in self.upstream.kernels[key]["gpu_types"]}),
            "kernel_count": len(members),
            "submission_count": self._count(members),
        }

    def _page(self) -> Json:
        query, upstream = self.query, self.upstream
        limit = min(_natural(query.get("limit", str(_DEFAULT_PAGE))), _LARGEST_PAGE)
        offset = _natural(query.get("offset", "0"))
        stored = upstream.rows.get(_natural(query["kernel_id"]), ()) if "kernel_id" in query else upstream.all_rows()
        rows = sorted(filter(self._is_visible, stored), key=listed_at)[::-1][: upstream.window]
        for name in query.keys() & _EQUALITY_FILTERS:
            rows = [row for row in rows if str(row.get(name)) == query[name]]
        if "submitted_before_utc" in query:
            end = _moment(query["submitted_before_utc"]).isoformat(timespec="microseconds")
            rows = [row for row in rows if listed_at(row) < end]
        served = rows[: upstream.cap]
        total = len(rows if upstream.has_true_total else served)
        return {"submissions": served[offset : offset + limit], "total": total, "offset": offset, "limit": limit}

    def _submission(self, submission_id: int) -> Json:
        holder = self._signed_in()
        row = next((row for row in self.upstream.all_rows() if row["id"] == submission_id), None)
        if row is None:
            raise RefusedError(404, "Not Found")
        if row["user_id"] != holder:
            raise RefusedError(403, "Not your submission")
        if timings := self.upstream.timings.get(submission_id):
            return row | {"benchmark_results": benchmark_results(self.upstream.kernels[row["kernel_id"]], timings)}
        return row

    def _kernel_board(self, kernel_id: int, gpu: str) -> Json:
        kernel = self.upstream.kernels[kernel_id]
        head = {"kernel_id": kernel_id, "kernel_name": kernel["name"], "kernel_title": kernel["title"]}
        bound, baseline = (
            {"latency_ms": round(ms, 6), "avg_speedup": board_speedup(kernel, ms)}
            for ms in (geomean(column(kernel, "sol_ms")), geomean(column(kernel, "baseline_latency_ms")))
        )
        entrants = self.upstream.ranking(kernel_id, gpu, self._stack)
        return head | {"latency_unit": "ms"} | self._board(gpu, entrants, bound, baseline)

    def _collection_board(self, collection_id: int, gpu: str) -> Json:
        collection = self._collection(collection_id)
        head = {f"collection_{name}": collection[name] for name in ("id", "name", "title")}
        solved = dict.fromkeys(("solved_count", "solved_total"), collection["kernel_count"])
        return head | self._board(gpu, self.upstream.standings(collection_id, gpu, self._stack), solved, solved)

    def _board(self, gpu: str, entrants: list[Json], bound: Json, baseline: Json) -> Json:
        references = [
            {"username": "SOL Bound", "sol_score": 1.0} | bound,
            {"username": "Scoring Baseline", "sol_score": 0.5} | baseline,
        ]
        rankings = entrants + [row | {"rank": None, "is_reference": True} for row in references]
        return {
            "gpu_type": gpu,
            "evaluation_stack_version": self._stack,
            "sol_entry": references[0],
            "reference_entries": references[:1],
            "rankings": sorted(rankings, key=lambda row: -row["sol_score"]),
        }


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise RefusedError(422, f"{text!r} is not a whole number")
    return int(text)


def _known(text: str, table: Mapping[int, object]) -> int:
    if _natural(text) not in table:
        raise RefusedError(404, "Not Found")
    return int(text)


def _moment(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise RefusedError(422, f"{text!r} is not a time") from None
