"""Write the archive of the `year` or the `cold` scenario, then serve its last state as `server.py` does."""

import hashlib
import shutil
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from pathlib import Path
from random import Random
from unittest import mock
from urllib.parse import parse_qsl

import orjson

from pipeline.demo.endpoints import Endpoints
from pipeline.demo.server import StandIn
from pipeline.demo.synthetic_kernels import synthetic_kernel
from pipeline.demo.upstream import COLLECTION_TAGS, Upstream
from pipeline.jobs.runner import new_job_id
from schemas.clock import utc_now
from schemas.limits import PAGE_SIZE
from schemas.logs import FeedBatch, FeedEvent, JobRecord, LogRecord, Read
from sources.sol_execbench.saved import SavedReplies
from tests.benchmarks.server import serve
from tests.benchmarks.year import ROWS_A_DAY
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.packs import Archive
from warehouse.archive.upgrade import claim_archive

KERNELS, USERS, ROWS_A_BEST, TICKS_A_DAY = 20, 100, 5, 96
_BOARD = "/leaderboard/{}/{}/B200?evaluation_stack_version={}"
_STACKS = ("v1.0", "v1.1")  # All rows are on the newer.
_STEP = timedelta(milliseconds=125)


@dataclass
class Contest(Upstream):
    """It keeps each kernel's best rows and board, since ranking all rows for every reply would take many minutes."""

    kernel_count: int = KERNELS
    random: Random = field(default_factory=lambda: Random(0))
    gaps: dict = field(
        default_factory=dict
    )  # By kernel and user: how far the best is from the bound; 1 is the baseline.
    bests: dict = field(default_factory=lambda: defaultdict(dict))
    boards: dict = field(default_factory=dict)
    sums: dict = field(default_factory=lambda: defaultdict(Counter))  # By a tuple of kernel ids, each user's scores.
    bodies: dict = field(default_factory=lambda: defaultdict(dict))  # By kernel id and target, until it gets a row.

    def __post_init__(self):
        self.kernels = {key: synthetic_kernel(key, self.random) for key in range(1, self.kernel_count + 1)}

    def add_row(self, kernel_id, at=None, *, is_best=True):
        """Until every user has entered, each row is a newcomer's."""
        bests, random = self.bests[kernel_id], self.random
        user_id = len(bests) + 1 if len(bests) < USERS else random.randint(1, USERS)
        is_best |= user_id not in bests
        gap = self.gaps.get((kernel_id, user_id), random.uniform(0.5, 3))
        gap *= random.uniform(0.8, 0.99) if is_best else random.uniform(1.01, 2)
        cases = self.kernels[kernel_id]["workloads"]
        timings = [round(case["sol_ms"] + (case["baseline_latency_ms"] - case["sol_ms"]) * gap, 6) for case in cases]
        row = self.submit(kernel_id, user_id, at, timings=timings)
        self.bodies.pop(kernel_id, None)
        if is_best:
            gain = row["sol_score"] - bests.get(user_id, {}).get("sol_score", 0)
            for kernel_ids, sums in self.sums.items():
                if kernel_id in kernel_ids:
                    sums[user_id] += gain
            self.gaps[kernel_id, user_id], bests[user_id] = gap, row
            self.boards.pop(kernel_id, None)

    def ranking(self, kernel_id, gpu, stack):
        boards = self.boards.setdefault(kernel_id, {})
        if (gpu, stack) not in boards:
            best = Upstream(self.kernels, {kernel_id: list(self.bests[kernel_id].values())})
            boards[gpu, stack] = best.ranking(kernel_id, gpu, stack)
        return boards[gpu, stack]

    def places(self, kernel_ids):
        """By user, the rank and the mean score over these kernels."""
        if (key := tuple(kernel_ids)) not in self.sums:
            for kernel_id in kernel_ids:
                self.sums[key].update({user_id: row["sol_score"] for user_id, row in self.bests[kernel_id].items()})
        sums = self.sums[key]
        return {key: (rank, total / len(kernel_ids)) for rank, (key, total) in enumerate(sums.most_common(), 1)}


class Tick:
    """What one `ingest` writes to the archive."""

    def __init__(self, data_dir, contest, at, stored):
        self._contest, self._at, self._stored = contest, at, stored
        self._record = JobRecord(job_id=new_job_id(at), command="ingest", started_at=at)
        self._journal = LineLog(data_dir.journal, JobRecord)
        self._journal.append(self._record)
        self._archive = Archive(data_dir, self._record.job_id)
        self._feed = LineLog(data_dir.feed_log, FeedBatch)

    def fetch(self, *targets, **fields):
        bodies = self._contest.bodies[fields["kernel_id"]] if "kernel_id" in fields else {}
        reads = [self._read(target, bodies) for target in targets]
        self._at += _STEP
        entry = LogRecord(job_id=self._record.job_id, logged_at=self._at, reads=reads, clock_offset_s=0, **fields)
        self._archive.commit(entry)
        self._stored.update((stored.document, stored) for stored in entry.stored)

    def fetch_kernel(self, kernel_id, stacks=(), *, is_full_read=False):
        self.fetch(
            *([f"/kernels/{kernel_id}"] if is_full_read else []),
            f"/submissions?kernel_id={kernel_id}&limit={PAGE_SIZE}",
            *(_BOARD.format("kernel", kernel_id, stack) for stack in stacks),
            kernel_id=kernel_id,
            is_full_read=is_full_read,
            is_whole_listing=True,
            is_from_start=len(self._contest.rows.get(kernel_id, ())) <= PAGE_SIZE,
        )

    def tell(self, events):
        first = int(self._at.replace(tzinfo=UTC).timestamp() * 1000)
        events = [FeedEvent(cursor=cursor, **event) for cursor, event in enumerate(events, first)]
        size = self._archive.log.size()
        self._feed.append(FeedBatch(job_id=self._record.job_id, seen_at=self._at, log_offset=size, events=events))

    def finish(self):
        outcome = {"outcome": "ok", "has_read_api": True, "is_published": self._record.requests > 0}
        self._journal.append(self._record.model_copy(update=outcome | {"finished_at": self._at + _STEP}))

    def _read(self, target, bodies):
        path, _, query = target.partition("?")
        if target not in bodies:
            bodies[target] = orjson.dumps({"data": Endpoints(self._contest, dict(parse_qsl(query)), None).get(path)})
        body = bodies[target]
        if stored := self._stored.get(hashlib.sha256(body).hexdigest()):
            self._archive.learn([stored])
        self._at += _STEP
        self._record.requests += 1
        return Read(
            document=self._archive.store(body),
            adapter=SavedReplies.name,
            location=f"http://127.0.0.1/api{target}",
            read_at=self._at,
            is_listing=path == "/submissions",
        )


def write_archive(data_dir, contest, days, has_quiet_reads):
    """The last day ended a day ago, so that no kernel is still being watched.

    Without the quiet reads, the archive as it was before that day is left beside it, in a folder `clone`.
    """
    data_dir.root.mkdir()
    claim_archive(data_dir)
    start, stored, watched = utc_now() - timedelta(days=days + 1), {}, []
    for number in range(1, days * TICKS_A_DAY + 1):
        at = start + timedelta(days=number / TICKS_A_DAY)
        if number == (days - 1) * TICKS_A_DAY + 1 and not has_quiet_reads:
            shutil.copytree(data_dir.root, data_dir.root.with_name("clone"))
        tick = Tick(data_dir, contest, at, stored)
        if number == 1:
            tick.fetch("/collections", *(f"/kernels/{key}" for key in contest.kernels))
        if has_quiet_reads:
            _read_again(tick, contest, number, watched)
        if contest.last_id + ROWS_A_BEST <= number * ROWS_A_DAY / TICKS_A_DAY:
            kernel = contest.kernels[contest.random.randint(1, contest.kernel_count)]
            _add_and_fetch_rows(tick, contest, kernel, at)
            watched.append(kernel["id"])
        tick.finish()


def _read_again(tick, contest, number, watched):
    """Everything once a day, and a listing after its news. The later reads of a watch would not be logged."""
    while watched:
        tick.fetch_kernel(watched.pop())
    for kernel_id in contest.kernels:
        if kernel_id % TICKS_A_DAY == number % TICKS_A_DAY:
            tick.fetch_kernel(kernel_id, _STACKS, is_full_read=True)
    if number % TICKS_A_DAY == 0:
        tick.fetch("/collections")
        for collection_id in COLLECTION_TAGS:
            tick.fetch(*(_BOARD.format("collection", collection_id, stack) for stack in _STACKS))


def _add_and_fetch_rows(tick, contest, kernel, at):
    [(collection_id, collection)] = ((key, tag) for key, tag in COLLECTION_TAGS.items() if tag in kernel["tags"])
    boards = [
        ({"collection": collection, "definition_id": kernel["id"], "definition": kernel["name"]}, [kernel["id"]]),
        ({"collection": collection}, contest.members(collection_id)),
        ({"collection": "all"}, list(contest.kernels)),
    ]
    earlier = [contest.places(kernel_ids) for _, kernel_ids in boards]
    for minutes in range(ROWS_A_BEST, 0, -1):
        contest.add_row(kernel["id"], at - timedelta(minutes=minutes), is_best=minutes == 1)
    tick.fetch("/kernels")
    tick.fetch_kernel(kernel["id"], ["v1.1"])
    tick.fetch(_BOARD.format("collection", collection_id, "v1.1"))
    tick.tell(
        event
        for (board, kernel_ids), before in zip(boards, earlier, strict=True)
        for event in _moves(contest, board, before, contest.places(kernel_ids), contest.rows[kernel["id"]][-1])
    )


def _moves(contest, board, before, after, new_best):
    """The feed's events for one board."""
    for user_id, (rank, score) in after.items():
        previous_rank, _ = before.get(user_id, (None, None))
        if rank != previous_rank:
            entry = contest.bests[board["definition_id"]][user_id]["id"] if "definition" in board else None
            yield board | {
                "kind": "rank_changed",
                "gpu": new_best["gpu_type"],
                "stack_version": new_best["evaluation_stack_version"],
                "user_id": user_id,
                "username": contest.username(user_id),
                "previous_rank": previous_rank,
                "rank": rank,
                "submission_id": entry,
                "sol_score": score,
                "cause": "new_result",
                "caused_by_user_id": new_best["user_id"],
                "caused_by_username": new_best["username"],
                "is_complete": True,
            }


def main(days, directory, kernel_count=None):
    """With a count of kernels, the archive also has the reads that find nothing new."""
    contest = Contest(kernel_count=int(kernel_count or KERNELS))
    with mock.patch("os.fsync", lambda _: None):
        write_archive(DataDir(Path(directory)), contest, int(days), has_quiet_reads=kernel_count is not None)
    serve(StandIn(contest), lambda: contest.add_row(1), "the project's stand-in (synthetic rows)")


if __name__ == "__main__":
    main(*sys.argv[1:])
