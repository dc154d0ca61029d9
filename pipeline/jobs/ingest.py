"""The cron job: read what has moved, what may yet move, and what has not been read in full for too long."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pipeline.jobs.crawl import crawling
from pipeline.jobs.job import Job
from pipeline.jobs.schedule import WATCH_TIME, KernelState
from pipeline.settings import Network
from schemas.api import IN_FLIGHT_STATUSES
from schemas.clock import utc_now
from sources.sol_execbench.listing import KnownRows
from sources.sol_execbench.visits import KernelPlan


def ingest(job: Job, network: Network, only: Sequence[str], max_age: timedelta) -> None:
    """A `max_age` of zero reads everything in full. A kernel named in `only` is visited even if it seems quiet."""
    with crawling(job, network, repeat_after=max_age / 2) as crawl:
        kernels, now, plans = crawl.read_kernel_list(only), utc_now(), []
        for kernel in kernels:
            state = crawl.schedule.of(kernel.id)
            if state.is_due(kernel.id, now, max_age):
                plans.append(KernelPlan(kernel))
            elif only or state.is_active(kernel, now):
                plans.append(KernelPlan(kernel, _known_rows(job, kernel.id, state, now)))
        crawl.read_kernels(plans)
        crawl.read_own_cases(ask_again=False)


def _known_rows(job: Job, kernel_id: int, state: KernelState, now: datetime) -> KnownRows:
    listed = {i: row for i, row in job.update.fold.memory.rows.of_kernel(kernel_id) if not row.is_withdrawn}
    # A row that has been in flight for longer is stuck, and can wait for the next full read.
    awaited = {i for i, row in listed.items() if row.status in IN_FLIGHT_STATUSES and now - row.read_at < WATCH_TIME}
    return KnownRows(listed.keys(), awaited, state.listed_total)
