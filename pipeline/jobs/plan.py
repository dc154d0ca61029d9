"""Decide what a tick reads: what has moved, what may yet move, and what has not been read in full for too long."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from pipeline.jobs.schedule import WATCH_TIME, KernelState
from schemas.api import IN_FLIGHT_STATUSES, KernelSummary
from sources.sol_execbench.fetches import KernelPlan
from sources.sol_execbench.listing import KnownRows
from warehouse.known_state import LiveRow

_GOLDEN_RATIO = 0.6180339887498949  # Its multiples spread evenly between 0 and 1.


def plan_tick(
    kernels: Sequence[KernelSummary],
    states: Mapping[int, KernelState],
    rows_of: Callable[[int], Mapping[int, LiveRow]],
    now: datetime,
    max_age: timedelta,
    *,
    even_if_quiet: bool = False,
) -> list[KernelPlan]:
    """A pure function of what /kernels lists and what is known. A `max_age` of zero reads everything in full."""
    plans = []
    for kernel in kernels:
        state = states.get(kernel.id, KernelState())
        if _is_due(kernel, state, now, max_age):
            plans.append(KernelPlan(kernel, back_to=_read_until(state)))
        elif even_if_quiet or _is_active(kernel, state, now):
            plans.append(KernelPlan(kernel, _known_rows(rows_of(kernel.id), state, now), back_to=_read_until(state)))
    return plans


def _is_due(kernel: KernelSummary, state: KernelState, now: datetime, max_age: timedelta) -> bool:
    """Each kernel falls due at its own share of `max_age`, which spreads full reads over the ticks."""
    share = 0.5 + 0.45 * (kernel.id * _GOLDEN_RATIO % 1)
    if state.is_owed or state.fully_read_at is None:
        return True
    return not timedelta(0) <= now - state.fully_read_at < max_age * share  # A clock may also jump back.


def _is_active(kernel: KernelSummary, state: KernelState, now: datetime) -> bool:
    moments = (state.count_changed_at, state.newest_row_at)
    is_recent = any(moment and abs(now - moment) < WATCH_TIME for moment in moments)
    return is_recent or kernel.submission_count != state.submission_count


def _read_until(state: KernelState) -> datetime | None:
    """A listing that does not reach back to the newest row of the last one leaves a gap. The rest is for `backfill`."""
    if state.newest_row_at:
        return state.newest_row_at + timedelta(microseconds=1)
    return datetime.min if state.fully_read_at else None


def _known_rows(rows: Mapping[int, LiveRow], state: KernelState, now: datetime) -> KnownRows:
    listed = {key: row for key, row in rows.items() if not row.is_withdrawn}
    # A row that has been in flight for longer is stuck, and can wait for the next full read.
    awaited = {
        key for key, row in listed.items() if row.status in IN_FLIGHT_STATUSES and now - row.read_at < WATCH_TIME
    }
    return KnownRows(listed.keys(), awaited, state.listed_total)
