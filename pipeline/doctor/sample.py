"""Read the sample that `pipeline doctor` checks: a collection, and a few kernels with one page of submissions each."""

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
# Paging stops at the first page with rows older than the period's start, and every row is older than this start.
_FIRST_PAGE_ONLY = Period(start=datetime.max)


@dataclass
class Sample:
    listed: list[KernelSummary] = field(default_factory=list)  # All kernels, by falling submission count.
    kernels: dict[int, Fetch] = field(default_factory=dict)  # The sampled kernels by id, in the same order.
    others: list[Fetch] = field(default_factory=list)  # The list of kernels, and the collections.
    responses: list[httpx.Response] = field(default_factory=list)  # Includes error replies and redirects.

    @property
    def replies(self) -> Iterator[Reply]:
        return (reply for fetch in self._fetches for reply in fetch.replies)

    @property
    def failures(self) -> list[PipelineError]:
        """The fetches' failures, except for running out of the doctor's own allowance of requests."""
        failures = (fetch.failure for fetch in self._fetches)
        return [failure for failure in failures if failure and not isinstance(failure, OverBudgetError)]

    @property
    def _fetches(self) -> list[Fetch]:
        return [*self.others[:1], *self.kernels.values(), *self.others[1:]]


def is_unexpected_reply(failure: PipelineError) -> bool:
    """Whether the server answered with the wrong fields, as opposed to a failure of the connection."""
    return any(isinstance(error, UnexpectedReplyError) for error in (failure, failure.__cause__))


def begin_sample(api: Api) -> Sample:
    """Read the list of kernels, then the kernel with the most submissions: it is likeliest to show ties and paging."""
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
    """Add a collection's boards and more kernels to the sample, until the allowance of requests is used up."""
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
