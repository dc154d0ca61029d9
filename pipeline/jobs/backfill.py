"""Fetch past submissions from the API, resumably, or from the export of KernelIndex, a site that republishes them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from pipeline import log
from pipeline.config.settings import Network
from pipeline.jobs.crawl import Crawl, crawling
from pipeline.jobs.job import Job
from pipeline.jobs.load import load
from pipeline.jobs.schedule import Backfill, Schedule
from schemas.api import KernelSummary
from schemas.limits import PAGE_SIZE
from schemas.logs import Period
from sources.kernelindex import EXPORT_PATH
from sources.sol_execbench.fetches import KernelPlan


def backfill_from_api(job: Job, network: Network, only: Sequence[str], period: Period | None) -> None:
    with crawling(job, network) as crawl:
        kernels, schedule = crawl.list_kernels(only), crawl.schedule
        request = _command(kernels if only else (), period)
        done: set[int | None] = set()
        if schedule.backfill is None or schedule.backfill.request != request:
            schedule.backfill = Backfill(request=request, log_offset=job.archive.log.size())
        else:
            log_records = (log_record for _, log_record in job.archive.log.read(schedule.backfill.log_offset))
            done = {each.kernel_id for each in log_records if each.is_full_read and each.period == period}
            log.info(f"resuming: {len(done)} of {len(kernels)} kernels are already archived")
        crawl.out_of_reach = schedule.backfill.out_of_reach  # The same dict, so it is saved with the schedule.
        # Read the kernels with the most submissions first: they show soonest whether the API serves older rows.
        kernels = sorted(kernels, key=lambda kernel: -(kernel.submission_count or 0))
        back_to = period.start if period else datetime.min
        plans = [KernelPlan(kernel, period=period, back_to=back_to) for kernel in kernels]
        crawl.fetch_kernels([plan for plan in plans if plan.kernel.id not in done])
        crawl.fetch_new_stacks()
        crawl.fetch_collections(max_age=timedelta(0))
        crawl.fetch_own_rows(plans)
        crawl.fetch_own_cases(ask_again=True)
        job.after_publishing.append(partial(_mark_finished, job, schedule))
    if crawl.out_of_reach:
        job.remarks.append(_out_of_reach(crawl, period))


def backfill_from_kernelindex(job: Job, network: Network, only: Sequence[str], period: Period | None) -> None:
    load(job, [network.kernelindex_url.rstrip("/") + EXPORT_PATH], network, period=period, kernels=only)


def _out_of_reach(crawl: Crawl, period: Period | None) -> str:
    why = crawl.date_filter.why_not or "serves nothing older through its date filter"
    return (
        f"About {sum(crawl.out_of_reach.values()):,} submissions on {len(crawl.out_of_reach):,} kernels are out of "
        f"reach{', some perhaps outside these days' if period else ''}, so the past is incomplete: the API lists "
        f"only each kernel's newest {PAGE_SIZE} rows, and {why}.\n"
        "What may help: `pipeline backfill --source kernelindex`, `pipeline merge` of a collector that began earlier, "
        "`pipeline load` of saved replies, or a token."
    )


def _command(kernels: Sequence[KernelSummary], period: Period | None) -> str:
    """The command line for this backfill. A later backfill with the same command line resumes it."""
    flags = [f"--kernel {kernel.id}" for kernel in kernels]
    if period and period.start > datetime.min:
        flags.append(f"--since {period.start.date()}")
    if period and period.end < datetime.max:
        flags.append(f"--until {period.end.date() - timedelta(days=1)}")
    return " ".join(["pipeline backfill", *flags])


def _mark_finished(job: Job, schedule: Schedule) -> None:
    schedule.backfill = None
    schedule.write(job.data_dir)
