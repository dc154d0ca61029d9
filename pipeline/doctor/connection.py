"""The doctor's checks of the connection to the API, and of this machine's clock against the API's."""

from collections import Counter
from datetime import timedelta

import httpx

from pipeline.doctor.sample import Sample, is_unexpected_reply
from pipeline.doctor.verdict import Verdict, not_checked
from pipeline.jobs.archiver import cache_age_s, spell_clock_offset
from pipeline.text.formatting import counted
from schemas.clock import CLOCK_TOLERANCE
from schemas.errors import PipelineError
from sources.http.errors import OutageError
from sources.http.proxies import proxy_for
from sources.sol_execbench.api import Api

# With an ingest every 15 minutes, a cache that keeps replies for longer than this delays news noticeably.
_HARMLESS_AGE = timedelta(minutes=5)
_CACHE_HEADERS = ("age", "x-cache", "cf-cache-status", "cache-status")


def check_connection(api: Api, sample: Sample) -> Verdict:
    if failures := [failure for failure in sample.failures if not is_unexpected_reply(failure)]:
        return _failed(failures)
    responses, requests = sample.responses, api.http.requests
    proxy = proxy_for(responses[0].request.url) if responses else None
    route = f", through the proxy in {proxy.setting}" if proxy else ""
    seen = (
        f"{counted(requests, 'request')} to {api.location}{route}. "
        f"Read limits: {_limits(responses) or 'none stated'}. "
        f"ETags: {'sent, so unchanged replies cost little' if _any_has(responses, 'etag') else 'none'}. "
        f"Cache: {'one is in the way' if _any_has(responses, *_CACHE_HEADERS) else 'none seen'}."
    )
    warnings = _warnings(sample, requests)
    return Verdict("warning" if warnings else "ok", " ".join([seen, *warnings]))


def check_clock(offset_s: int | None) -> Verdict:
    """`offset_s` is the API's clock minus ours: 0 if they agree, and None if the API's clock is not known."""
    if offset_s is None:
        return not_checked("the replies have no Date. Reads are dated by this machine's clock, so keep it right")
    if not offset_s:
        return Verdict("ok", f"This machine's clock is within {CLOCK_TOLERANCE.seconds // 60} minutes of the API's.")
    return Verdict(
        "warning",
        f"This machine's clock is {spell_clock_offset(offset_s)} the API's. Reads are dated by the API's clock, but "
        "jobs by ours. Set the clock, for example with NTP.",
    )


def _failed(failures: list[PipelineError]) -> Verdict:
    outages = [failure for failure in failures if isinstance(failure, OutageError)]
    cause = str((outages or failures)[0])
    advice = (
        "An ingest would fail too. Check --base-url, the proxy variables, and that no firewall or sign-in page is in "
        "the way."
        if outages
        else "An ingest would miss that part. Try again later."
    )
    return Verdict("fault", f"{cause[0].upper()}{cause[1:]}. {advice}")


def _warnings(sample: Sample, requests: int) -> list[str]:
    statuses = Counter(response.status_code for response in sample.responses)
    warnings = []
    if refused := statuses.pop(httpx.codes.TOO_MANY_REQUESTS, 0):
        warnings.append(f"HTTP 429 came {counted(refused, 'time')}, which slows every job: lower --rate.")
    if failed := requests - len(sample.responses) + sum(statuses[code] for code in statuses if code >= 500):
        warnings.append(f"{counted(failed, 'attempt')} failed; if jobs fail too, raise --retries or --timeout.")
    if moved := sum(response.has_redirect_location for response in sample.responses):
        warnings.append(f"{counted(moved, 'redirect')} cost requests: set --base-url to where they lead.")
    if (age := timedelta(seconds=cache_age_s(sample.replies))) > _HARMLESS_AGE:
        warnings.append(f"A reply was {age} old, so news will come that late: allow for it in `status --max-age`.")
    return warnings


def _limits(responses: list[httpx.Response]) -> str:
    """The rate-limit headers that the API sent, each with its latest value."""
    stated = {name: text for each in responses for name, text in each.headers.items() if "ratelimit" in name}
    return ", ".join(f"{name} {text:.80}" for name, text in sorted(stated.items()))


def _any_has(responses: list[httpx.Response], *names: str) -> bool:
    return any(name in response.headers for response in responses for name in names)
