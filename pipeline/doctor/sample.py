"""Read a few kernels and one collection with the fetches of an ingest, but only one page of each listing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import httpx

from schemas.api import Collection, KernelSummary
from schemas.errors import PipelineError, UsageError
from schemas.logs import Period
from sources.http.errors import OutageError, OverBudgetError, RequestError, UnexpectedReplyError
from sources.sol_execbench import fetches
from sources.sol_execbench.api import Api, Reply
from sources.sol_execbench.fetches import KNOWN_STACKS, Fetch, KernelPlan
from sources.sol_execbench.older_rows import DateFilter

_KERNELS = 3
_FIRST_PAGE_ONLY = Period(start=datetime.max)  # A walk stops at the first page that reaches back past the start.


@dataclass
class Sample:
    listed: list[KernelSummary] = field(default_factory=list)  # The whole site's, the busiest first.
    kernels: dict[int, Fetch] = field(default_factory=dict)  # By id, the busiest first.
    others: list[Fetch] = field(default_factory=list)  # The list of kernels, and the collections.
    responses: list[httpx.Response] = field(default_factory=list)  # With the failed attempts and the redirects.

    @property
    def replies(self) -> Iterator[Reply]:
        return (reply for fetch in self._fetches for reply in fetch.replies)

    @property
    def failures(self) -> list[PipelineError]:
        """Without those of our own making."""
        failures = (fetch.failure for fetch in self._fetches)
        return [failure for failure in failures if failure and not isinstance(failure, OverBudgetError)]

    @property
    def _fetches(self) -> list[Fetch]:
        return [*self.others[:1], *self.kernels.values(), *self.others[1:]]


def is_unexpected_reply(failure: PipelineError) -> bool:
    """The server answered, so the fault lies in the fields and not in the connection."""
    return any(isinstance(error, UnexpectedReplyError) for error in (failure, failure.__cause__))


def begin_sample(api: Api) -> Sample:
    """The list of kernels, and the busiest of them, which shows most about limits and ties."""
    sample = Sample(others=[listing := Fetch("kernels")])
    api.http.watch = sample.responses.append
    try:
        listing.add(api.get("/kernels", "kernels")[0])
    except (RequestError, OutageError) as error:
        listing.failure = error
    except UsageError as error:  # A proxy or a file of certificates that cannot be used.
        listing.failure = OutageError(str(error))
    kernels = (kernel for reply in listing.replies for kernel in fetches.kernels_listed(reply))
    sample.listed = sorted(kernels, key=lambda kernel: -(kernel.submission_count or 0))
    _read_kernels(api, sample, sample.listed[:1])
    return sample


def finish_sample(api: Api, sample: Sample) -> None:
    """A collection's boards and more kernels, for as long as the requests last."""
    if not sample.listed:
        return
    sample.others.append(collections := fetches.fetch_collections(api))
    for record in (record for reply in collections.replies for record in reply.records):
        if isinstance(record, Collection) and record.name == sample.listed[0].collection:
            sample.others.append(fetches.fetch_collection(api, record, KNOWN_STACKS, set()))
    _read_kernels(api, sample, sample.listed[1:_KERNELS])


def _read_kernels(api: Api, sample: Sample, kernels: list[KernelSummary]) -> None:
    for kernel in kernels:
        plan = KernelPlan(kernel, period=_FIRST_PAGE_ONLY, asks_default_stack=not sample.kernels)
        sample.kernels[kernel.id] = fetches.fetch_kernel(api, plan, KNOWN_STACKS, DateFilter())
