"""The cron job."""

from collections.abc import Sequence
from datetime import timedelta

from pipeline.jobs.crawl import crawling
from pipeline.jobs.job import Job
from pipeline.jobs.plan import plan_tick
from pipeline.settings import Network
from schemas.clock import utc_now


def ingest(job: Job, network: Network, only: Sequence[str], max_age: timedelta) -> None:
    with crawling(job, network, repeat_after=max_age / 2) as crawl:
        kernels = crawl.list_kernels(only)
        states = crawl.schedule.kernels
        plans = plan_tick(kernels, states, job.known.rows_of, utc_now(), max_age, even_if_quiet=bool(only))
        crawl.fetch_kernels(plans)
        crawl.fetch_new_stacks()
        crawl.fetch_collections()
        crawl.fetch_own_cases(ask_again=False)
