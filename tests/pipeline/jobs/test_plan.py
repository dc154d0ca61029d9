from collections import Counter
from datetime import datetime, timedelta

import pytest

from pipeline.jobs.plan import plan_tick
from pipeline.jobs.schedule import KernelState, Schedule
from schemas.api import KernelSummary
from warehouse.known_state import KnownState

NOW, HOUR, DAY = datetime(2026, 9, 1), timedelta(hours=1), timedelta(days=1)
QUIET = {"fully_read_at": NOW - HOUR, "current_at": NOW - HOUR, "submission_count": 7}


def kernel(kernel_id):
    return KernelSummary(id=kernel_id, name=f"synthetic_{kernel_id}", submission_count=7)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"fully_read_at": None}, ["full"]),
        ({"fully_read_at": NOW - DAY}, ["full"]),
        ({"fully_read_at": NOW + HOUR}, ["full"]),
        ({"is_owed": True}, ["full"]),
        ({"submission_count": 6}, ["newest rows"]),
        ({"count_changed_at": NOW - 6 * HOUR}, ["newest rows"]),
        ({"newest_row_at": NOW - 6 * HOUR}, ["newest rows"]),
        ({"newest_row_at": NOW - HOUR, "current_at": NOW - HOUR / 4}, ["newest rows"]),
        ({"newest_row_at": NOW - 3 * HOUR, "current_at": NOW - HOUR * 0.75}, []),
        ({"newest_row_at": NOW - 30 * HOUR, "current_at": NOW - 25 * HOUR}, ["newest rows"]),
        ({"count_changed_at": NOW - 8 * HOUR, "newest_row_at": NOW - 8 * HOUR}, []),
    ],
)
def test_what_a_tick_reads_of_a_kernel(changes, expected):
    schedule = Schedule(last_tick_at=NOW - HOUR / 4, kernels={1: KernelState(**QUIET | changes)})
    plans = plan_tick([kernel(1)], schedule, KnownState(), NOW, DAY)
    assert ["full" if plan.is_full_read else "newest rows" for plan in plans] == expected


def test_full_reads_of_many_kernels_are_spread_evenly():
    kernels = [kernel(key) for key in range(1, 236)]
    states = {each.id: KernelState(fully_read_at=NOW, submission_count=7) for each in kernels}
    due_hours = {}
    for hour in range(25):
        for plan in plan_tick(kernels, Schedule(kernels=states), KnownState(), NOW + hour * HOUR, DAY):
            due_hours.setdefault(plan.kernel.id, hour)
    assert len(due_hours) == 235
    assert max(Counter(due_hours.values()).values()) <= 25
