"""`pipeline doctor`: read a sample from the API, ingest it into a temporary directory, and run every check."""

from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pipeline import log
from pipeline.config.settings import Network
from pipeline.doctor import content, listing, token
from pipeline.doctor.connection import check_clock, check_connection
from pipeline.doctor.directory import check_data_directory
from pipeline.doctor.sample import Sample, begin_sample, finish_sample
from pipeline.doctor.verdict import Verdict, not_checked
from pipeline.jobs.archiver import Archiver
from pipeline.jobs.runner import run_job
from pipeline.jobs.schedule import Schedule
from pipeline.queries.connection import reading
from sources.http.errors import OutageError, RequestError
from sources.sol_execbench.api import Api
from warehouse.archive.layout import DataDir

MAX_REQUESTS = 25
_MAX_RETRIES = 2  # Low, so that one failing URL does not use up MAX_REQUESTS.
_CHECKS = (
    *("connection", "clock", "fields", "listing limit", "date filter"),
    *("ranks", "speedup", "scores", "token", "data directory"),
)
_NOTHING_READ = not_checked("no kernel could be read")


class Examination(NamedTuple):
    verdicts: dict[str, Verdict]  # The keys are the names in _CHECKS.
    sample: Sample
    location: str  # The API's base URL.


def examine(data_dir: DataDir, network: Network) -> Examination:
    api = Api(network.base_url, network.rate, min(network.retries, _MAX_RETRIES), lambda _: None, network.timeout)
    found = dict.fromkeys(_CHECKS, _NOTHING_READ)
    with closing(api.http):
        api.http.max_requests = MAX_REQUESTS - (token.REQUESTS if network.token else 0)
        sample = begin_sample(api)
        if sample.kernels:
            found["listing limit"] = _run_check(listing.check_listing_limit, api, sample)
            found["date filter"] = _run_check(listing.check_date_filter, api, sample)
        finish_sample(api, sample)
        found["connection"] = check_connection(api, sample)
        api.http.max_requests = MAX_REQUESTS
        if not network.token:
            found["token"] = not_checked("SOL_EXECBENCH_TOKEN is not set. Only your own private rows and cases need it")
        elif sample.kernels:
            found["token"] = _run_check(token.check_token, api, sample, network.token)
    found |= _ingested(sample) if any(sample.replies) else {"fields": content.check_fields(sample, [], None)}
    found["data directory"] = check_data_directory(data_dir)
    return Examination(found, sample, api.location)


def _run_check(check: Callable[..., Verdict], *arguments: object) -> Verdict:
    """Run a check that makes requests of its own. If a request fails, the verdict is "not checked"."""
    try:
        return check(*arguments)
    except (RequestError, OutageError) as error:
        return not_checked(str(error))


def _ingested(sample: Sample) -> dict[str, Verdict]:
    """Ingest the sample and run the checks that need a warehouse. Logs are muted, as the checks repeat any warning."""
    with TemporaryDirectory(prefix="pipeline-doctor-") as folder, log.muted():
        scratch = DataDir(Path(folder))
        with run_job(scratch, "ingest") as job:
            archiver = Archiver(job, Schedule(), repeat_after=timedelta(0))
            kept = [archiver.keep(fetch) for fetch in sample.others]
            kept += [archiver.keep(fetch, kernel_id=key) for key, fetch in sample.kernels.items()]
            offsets = [log_record.clock_offset_s for _, log_record in job.archive.log.read()]
        with reading(scratch) as warehouse:
            return {
                "clock": check_clock(offsets[-1]),
                "fields": content.check_fields(sample, [each.unusable for each in kept if each.unusable], warehouse),
                "ranks": content.check_ranks(sample, warehouse),
                "speedup": content.check_speedup(warehouse),
                "scores": content.check_scores(warehouse),
            }
