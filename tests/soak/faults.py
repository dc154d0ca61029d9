"""The faults of the soak test. Each is made afresh for a tick, from the random source and an older upstream."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import count

from pipeline.demo.server import Reply

MADE_UP_ID = 10**6
BLOCK_PAGE = Reply(403, {"content-type": "text/html"}, b"<html><title>Access denied</title></html>")


@dataclass(frozen=True)
class Fault:
    spoil: Callable = lambda request, reply: reply
    clock_error: timedelta = timedelta(0)
    kill_at: int | None = None  # The job is killed at its nth file operation.
    flips_byte_in: str | None = None  # A glob below the archive.
    remakes_kernel: bool = False
    boards_as_of: int | None = None  # The boards are stale, and lack the rows after this id.


def in_rows(path, key, change):
    def spoil(request, reply):
        data = json.loads(reply.body).get("data", {})
        is_hit = request.path.startswith(path) and key in data
        return Reply.of({"data": data | {key: change(data[key])}}) if is_hit else reply

    return Fault(spoil)


def in_listed_rows(change):
    return in_rows("/submissions", "submissions", lambda rows: list(map(change, rows)))


def without(row, field):
    return {key: value for key, value in row.items() if key != field}


def from_request(first, how_many, bad_reply, is_hit=lambda request: True):
    numbers = count()

    def spoil(request, reply):
        return bad_reply(reply) if first <= next(numbers) < first + how_many and is_hit(request) else reply

    return Fault(spoil)


def stale_cache(cache, age):
    return Fault(lambda request, _: replace(cache.answer(request), headers={"Age": f"{age.total_seconds():.0f}"}))


def stale_boards(last_read):
    """Nothing in the reply tells that it is old."""

    def spoil(request, reply):
        stale = last_read.answer(request) if request.path.startswith("/leaderboard/kernel") else reply
        return stale if stale.status == reply.status else reply

    return Fault(spoil, boards_as_of=last_read and last_read.upstream.last_id)


def with_extra_row(make):
    return in_rows("/submissions", "submissions", lambda rows: [make(rows[0]), *rows[:-1]] if rows else rows)


def catalogue(random, cache, cache_age, last_read):
    """Every fault, by name. `cache` serves upstream as it was `cache_age` ago, and `last_read` as at the last tick."""
    start, forever = random.randrange(12), 10**6
    return {
        "clock an hour behind": Fault(clock_error=-timedelta(hours=1)),
        "clock a year ahead": Fault(clock_error=timedelta(days=365)),
        "older copy from a cache": stale_cache(cache, cache_age),
        "boards one read staler than their listings": stale_boards(last_read),
        "username renamed": in_listed_rows(lambda row: without(row, "username") | {"handle": row["username"]}),
        "score becomes an object": in_listed_rows(lambda row: row | {"sol_score": {"value": row["sol_score"]}}),
        "null stack": in_listed_rows(lambda row: row | {"evaluation_stack_version": None}),
        "null is_correct": in_listed_rows(lambda row: row | {"is_correct": None}),
        "no submission_mode": in_listed_rows(lambda row: without(row, "submission_mode")),
        "boards cut short": in_rows(
            "/leaderboard/kernel", "rankings", lambda rows: [row for row in rows if (row["rank"] or 0) <= 10]
        ),
        "one id on two kernels": with_extra_row(lambda row: row | {"id": MADE_UP_ID, "status": "FAILED"}),
        "row of an unknown type": with_extra_row(
            lambda row: without(row, "kernel_id") | {"id": MADE_UP_ID + 1, "type": "bundle", "kernel_name": None}
        ),
        "tied rows change order": in_rows(
            "/submissions", "submissions", lambda rows: sorted(rows, key=lambda row: row["submitted_at"])[::-1]
        ),
        "kernel made again": Fault(remakes_kernel=True),
        "block page": from_request(start, forever, lambda _: BLOCK_PAGE),
        "429 without Retry-After": from_request(start, 2, lambda _: Reply.of({"detail": "Slow down"}, 429)),
        "token expires": from_request(
            start, forever, lambda _: Reply.of({"detail": "Expired"}, 401), lambda r: "authorization" in r.headers
        ),
        "outage": from_request(start, forever, lambda _: Reply.of({"detail": "Unavailable"}, 503)),
        "reply hangs": from_request(start, 1, lambda reply: replace(reply, stall_s=60)),
        "replies cut off": from_request(start, 4, lambda reply: replace(reply, cut_at=len(reply.body) // 2)),
        "kill": Fault(kill_at=random.randrange(1, 40)),
        "flipped byte in a pack": Fault(flips_byte_in="packs/*/*/*"),
        "flipped byte in the log": Fault(flips_byte_in="reads/*/*"),
    }
