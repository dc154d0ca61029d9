"""Fetch history: from the API, resumably, or from KernelIndex's catalog export."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from pipeline import log
from pipeline.jobs.crawl import crawling
from pipeline.jobs.job import Job
from pipeline.jobs.load import Selection, load
from pipeline.jobs.schedule import Backfill, Schedule
from pipeline.settings import Network
from schemas.api import KernelSummary
from schemas.logs import Period
from sources.kernelindex import EXPORT_PATH
from sources.sol_execbench.fetches import KernelPlan


def backfill_from_api(job: Job, network: Network, only: Sequence[str], period: Period | None) -> None:
    with crawling(job, network) as crawl:
        kernels, schedule = crawl.list_kernels(only), crawl.schedule
        request = _command(kernels if only else (), period)
        if schedule.backfill is None or schedule.backfill.request != request:
            schedule.backfill = Backfill(request=request, log_offset=job.archive.log.size())
        else:
            done = _archived_kernels(job, period, schedule.backfill.log_offset)
            log.info(f"resuming: {len(done)} of {len(kernels)} kernels are already archived")
            kernels = [kernel for kernel in kernels if kernel.id not in done]
        crawl.fetch_kernels([KernelPlan(kernel, period=period) for kernel in kernels])
        crawl.fetch_new_stacks()
        crawl.fetch_collections()
        crawl.fetch_own_cases(ask_again=True)
        job.after_publishing.append(partial(_forget, job, schedule))


def backfill_from_kernelindex(job: Job, network: Network, only: Sequence[str], period: Period | None) -> None:
    load(job, [network.kernelindex_url.rstrip("/") + EXPORT_PATH], network, selection=Selection(period, only))


def _command(kernels: Sequence[KernelSummary], period: Period | None) -> str:
    """The command that resumes this backfill, in one spelling."""
    flags = [f"--kernel {kernel.id}" for kernel in kernels]
    if period and period.start > datetime.min:
        flags.append(f"--since {period.start.date()}")
    if period and period.end < datetime.max:
        flags.append(f"--until {period.end.date() - timedelta(days=1)}")
    return " ".join(["pipeline backfill", *flags])


def _archived_kernels(job: Job, period: Period | None, log_offset: int) -> set[int | None]:
    """The kernels that have been read since the backfill began."""
    entries = (entry for _, entry in job.archive.log.read(log_offset))
    return {entry.kernel_id for entry in entries if entry.is_full_read and entry.period == period}


def _forget(job: Job, schedule: Schedule) -> None:
    schedule.backfill = None
    schedule.write(job.data_dir)
