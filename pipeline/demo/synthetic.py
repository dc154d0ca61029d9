"""A seeded synthetic leaderboard: made-up users who get better at made-up kernels."""

from array import array
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from math import exp
from random import Random

from pipeline.demo.synthetic_kernels import synthetic_kernel
from pipeline.demo.totals import Json, Timings
from pipeline.demo.upstream import Upstream

FIRST_DAY = datetime(2026, 3, 16)
SECOND_STACK_DAY = datetime(2026, 7, 9)
LAST_DAY = datetime(2026, 11, 20)

_OUTCOMES = {"public": 83, "private": 5, "incorrect": 5, "FAILED": 5, "SYSTEM_ERROR": 1, "disqualified": 1}


@dataclass(frozen=True)
class _User:
    id: int
    skill: float
    growth: float
    activity: float


def generate(*, seed: int = 0, kernels: int = 12, users: int = 24, submissions: int = 900) -> Upstream:
    """The same arguments always give the same data. Kernels, users and submissions are numbered from 1."""
    random = Random(seed)
    upstream = Upstream()
    for kernel_id in range(1, kernels + 1):
        upstream.kernels[kernel_id] = synthetic_kernel(kernel_id, random)
        upstream.rows[kernel_id] = []
    people = [
        _User(user_id, skill=random.gauss(-0.6, 0.4), growth=random.uniform(0.6, 1.8), activity=random.uniform(1, 4))
        for user_id in range(1, users + 1)
    ]
    activity = list(accumulate(user.activity for user in people))
    kernel_skill = {(user.id, key): random.gauss(0, 0.25) for user in people for key in upstream.kernels}
    outcomes = random.choices(list(_OUTCOMES), list(_OUTCOMES.values()), k=submissions)

    for progress, outcome in zip(sorted(random.random() for _ in outcomes), outcomes, strict=True):
        [user] = random.choices(people, cum_weights=activity)
        kernel = upstream.kernels[random.randint(1, kernels)]
        form = user.skill + kernel_skill[user.id, kernel["id"]] + user.growth * progress + random.gauss(0, 0.15)
        if outcome == "disqualified":
            form += 1  # Make the disqualified results suspiciously fast.
        timings = _timings(kernel, form, random)
        at = FIRST_DAY + (LAST_DAY - FIRST_DAY) * progress
        row = upstream.submit(
            kernel["id"],
            user.id,
            at,
            timings=[*timings[:-1], None] if outcome == "incorrect" else timings,
            status=outcome if outcome.isupper() else "COMPLETED",
            submission_mode="private" if outcome == "private" else "release",
            evaluation_stack_version="v1.0" if at < SECOND_STACK_DAY else "v1.1",
        )
        if outcome == "disqualified":
            upstream.disqualify(row, min(at + timedelta(days=random.uniform(1, 9)), LAST_DAY))
    return upstream


def _timings(kernel: Json, form: float, random: Random) -> Timings:
    """Each test case's latency. A `form` of 0 gives about the baseline latency; a higher form nears `sol_ms`."""
    gap = exp(-form)
    latencies = [
        case["sol_ms"] + (case["baseline_latency_ms"] - case["sol_ms"]) * gap * (0.8 + 0.4 * random.random())
        for case in kernel["workloads"]
    ]
    return array("d", [round(ms * 1e6) / 1e6 for ms in latencies])  # An array takes a quarter of a list's memory.
