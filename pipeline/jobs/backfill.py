"""Fetch history: from the API, resumably, or from KernelIndex's catalog export."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pipeline import log
from pipeline.jobs.crawl import Crawl, crawling
from pipeline.jobs.job import Job
from pipeline.jobs.load import Selection, load
from pipeline.jobs.schedule import Backfill
from pipeline.settings import Network
from schemas.api import KernelSummary
from schemas.logs import Period
from sources.kernelindex import EXPORT_PATH
from sources.sol_execbench.visits import KernelPlan


def backfill_from_api(job: Job, network: Network, only: Sequence[str], period: Period | None) -> None:
    with crawling(job, network) as crawl:
        kernels = crawl.read_kernel_list(only)
        request = _command(kernels if only else (), period)
        unfinished = crawl.schedule.backfill
        if unfinished is None or unfinished.request != request:
            crawl.schedule.backfill = Backfill(request=request, log_offset=job.update.archive.log.size())
            remaining = kernels
        else:
            remaining = _remaining(job, crawl, kernels, period, unfinished.log_offset)
            log.info(f"resuming: {len(kernels) - len(remaining)} of {len(kernels)} kernels are already archived")
        since = period.start if period else None
        crawl.read_kernels([KernelPlan(kernel, since=since) for kernel in remaining], period)
        crawl.read_own_cases(ask_again=True)
        if crawl.outage is None:
            job.after_publishing.append(lambda: _forget(job, crawl))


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


def _remaining(
    job: Job, crawl: Crawl, kernels: Sequence[KernelSummary], period: Period | None, log_offset: int
) -> list[KernelSummary]:
    """The kernels that have no finished visit in the log since the backfill began."""
    done = {
        entry.kernel_id
        for _, entry in job.update.archive.log.read(log_offset)
        if entry.is_full_read and entry.period == period
    }
    crawl.schedule.owes_collections = True
    return [kernel for kernel in kernels if kernel.id not in done]


def _forget(job: Job, crawl: Crawl) -> None:
    crawl.schedule.backfill = None
    crawl.schedule.write(job.data_dir)
