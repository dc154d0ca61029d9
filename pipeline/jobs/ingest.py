"""The job that cron runs. Each run, called a tick, reads what has changed on the site since the last run."""

from collections.abc import Sequence
from datetime import timedelta

from pipeline import log
from pipeline.config.settings import Network
from pipeline.jobs.crawl import crawling
from pipeline.jobs.job import Job
from pipeline.jobs.plan import plan_tick
from pipeline.text.formatting import first_few
from schemas.clock import utc_now


def ingest(job: Job, network: Network, only: Sequence[str], max_age: timedelta) -> None:
    with crawling(job, network, repeat_after=max_age / 2) as crawl:
        kernels, now = crawl.list_kernels(only), utc_now()
        plans = plan_tick(kernels, crawl.schedule, job.known, now, max_age, even_if_quiet=bool(only))
        if not only:
            crawl.schedule.last_tick_at = now
        crawl.fetch_kernels(plans)
        crawl.fetch_new_stacks()
        crawl.fetch_collections(max_age)
        crawl.fetch_own_rows(plans)
        crawl.fetch_own_cases(ask_again=False)
    if crawl.out_of_reach:
        log.warning(
            "more than a page of rows arrived since the last read, and the API would not serve the rest, so the past "
            "is marked incomplete there; run `ingest` more often",
            kernels=first_few([str(key) for key in sorted(crawl.out_of_reach)]),
        )
