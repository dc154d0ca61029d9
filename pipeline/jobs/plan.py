"""Decide which kernels a tick (a run of `ingest`) reads: those that changed, were active lately, or need a full read.

A full read fetches the definition, the listing of submissions and every board, at least once every `max_age`. A partial
read fetches the newest part of the listing, and only the boards that may have changed.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pipeline.jobs.board_reasons import BoardReasons
from pipeline.jobs.schedule import WATCH_TIME, KernelState, Schedule
from schemas.api import IN_FLIGHT_STATUSES, KernelSummary
from sources.sol_execbench.fetches import KernelPlan
from sources.sol_execbench.listing import KnownRows
from warehouse.known_state import KnownState

# The site withholds a kernel's results for up to an hour, and evaluating them takes up to five minutes. For this long
# after any activity, a kernel is read on every tick.
_CLOSE_WATCH_TIME = timedelta(minutes=65)
# After that it is read hourly, until WATCH_TIME (about 6 hours) has passed. The extra minute allows for cron's jitter.
_WATCH_INTERVAL = timedelta(minutes=61)
# A full read falls due between these fractions of `max_age`. The last 5% leaves time for the next tick to start.
_EARLIEST, _LATEST = 0.5, 0.95
_GOLDEN_RATIO = 0.6180339887498949  # Its multiples spread evenly between 0 and 1.


def plan_tick(
    kernels: Sequence[KernelSummary],
    schedule: Schedule,
    known: KnownState,
    now: datetime,
    max_age: timedelta,
    *,
    even_if_quiet: bool = False,
) -> list[KernelPlan]:
    """Plan a read for each kernel that needs it, without any I/O. A `max_age` of zero reads everything in full."""
    next_tick_at = now + abs(now - (schedule.last_tick_at or now))
    plans = []
    for kernel in kernels:
        state = schedule.kernels.get(kernel.id, KernelState())
        has_moved = kernel.submission_count != state.submission_count
        if state.is_owed or is_due(state.fully_read_at, now, max_age, _share(kernel, state, max_age)):
            plans.append(KernelPlan(kernel, back_to=_read_until(state)))
        elif even_if_quiet or has_moved or _is_watched(state, now, next_tick_at):
            plans.append(_partial_read(kernel, state, known, now, every_board=even_if_quiet))
    return plans


def is_due(read_at: datetime | None, now: datetime, max_age: timedelta, share: float = _LATEST) -> bool:
    return read_at is None or not timedelta(0) <= now - read_at < max_age * share  # A clock may also jump back.


def _share(kernel: KernelSummary, state: KernelState, max_age: timedelta) -> float:
    """The share of `max_age` after which a kernel's next full read is due.

    After a first ingest or an outage, all kernels would fall due together. So a kernel whose last two full reads were
    not the usual time apart gets a share that depends on its id, which spreads the next reads out.
    """
    is_spread = state.full_reads_apart is not None and _EARLIEST * max_age <= state.full_reads_apart <= max_age
    return _LATEST if is_spread else _EARLIEST + (_LATEST - _EARLIEST) * (kernel.id * _GOLDEN_RATIO % 1)


def _is_watched(state: KernelState, now: datetime, next_tick_at: datetime) -> bool:
    """Whether a recently active kernel should be read now, because withheld results may have appeared.

    The time since the activity is measured up to the last read, not up to now. If the last read came at minute 60 of a
    65-minute watch, the kernel is read once more, which catches a result that appeared at minute 63.
    """
    moments = (state.count_changed_at, state.newest_row_at)
    active_at = max((moment for moment in moments if moment and moment < now + WATCH_TIME), default=None)
    if active_at is None or state.current_at is None:
        return False
    watched_for = min(state.current_at, now) - active_at
    is_hour_up = not now >= state.current_at >= next_tick_at - _WATCH_INTERVAL
    return watched_for < _CLOSE_WATCH_TIME or (watched_for < WATCH_TIME and is_hour_up)


def _partial_read(
    kernel: KernelSummary, state: KernelState, known: KnownState, now: datetime, every_board: bool
) -> KernelPlan:
    listed = {key: row for key, row in known.rows_of(kernel.id).items() if not (row.is_withdrawn or row.is_private)}
    # Page back to the rows that are still being evaluated. After WATCH_TIME such a row counts as stuck, and is left to
    # the next full read.
    awaited = {
        key for key, row in listed.items() if row.status in IN_FLIGHT_STATUSES and now - row.read_at < WATCH_TIME
    }
    moved_by = (kernel.submission_count or 0) - (state.submission_count or 0)
    reasons = BoardReasons(kernel.id, listed, known.entrants, moved_by, (state.current_at or now) - WATCH_TIME)
    return KernelPlan(
        kernel,
        known=KnownRows(listed.keys(), awaited, state.listed_total),
        choose_stacks=None if every_board else reasons.stacks_to_read,
        back_to=_read_until(state),
    )


def _read_until(state: KernelState) -> datetime | None:
    """How far back to read: to the newest row of the last listing, leaving no gap. Older rows are for `backfill`."""
    if state.newest_row_at:
        return state.newest_row_at + timedelta(microseconds=1)
    return datetime.min if state.fully_read_at else None
