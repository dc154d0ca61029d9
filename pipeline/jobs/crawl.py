"""Carry out planned visits to the API, archiving each as it ends. `ingest` and `backfill` differ only in the plan."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from pipeline import log
from pipeline.jobs.job import Job
from pipeline.jobs.progress import tracked
from pipeline.jobs.recorder import Recorder
from pipeline.jobs.schedule import Schedule
from pipeline.jobs.workers import run_concurrently
from pipeline.naming import resolve_kernel
from pipeline.settings import Network
from schemas.api import COLLECTION_OF_TAG, Collection, KernelSummary
from schemas.logs import Period
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench import visits
from sources.sol_execbench.api import Api
from sources.sol_execbench.listing import Coverage
from sources.sol_execbench.visits import KNOWN_STACKS, GpuStack, KernelPlan, Visit

# Enough to keep to the default rate when a reply takes up to three quarters of a second.
_CONNECTIONS = 6
_SECONDS_BETWEEN_SAVES = 1

Task = TypeVar("Task")


class Crawl:
    def __init__(self, job: Job, network: Network, repeat_after: timedelta) -> None:
        self.schedule = Schedule.read(job.data_dir)
        self._recorder = Recorder(job, self.schedule, repeat_after)
        self.api = Api(network.base_url, network.rate, network.retries, self._recorder.cached)
        self.outage: OutageError | None = None
        self.failures: list[str] = []
        self.has_read_a_kernel = False
        self._job = job
        self._token = network.token
        self._holder: int | None = None
        self._kernels: list[KernelSummary] = []
        self._gpu_stacks: set[GpuStack] = set()

    def read_kernel_list(self, only: Sequence[str]) -> list[KernelSummary]:
        """The first request of a job. With `only`, just the kernels that it names."""
        reply, _ = self.api.get("/kernels", "kernels")
        kernels = {kernel.id: kernel for kernel in visits.kernels_listed(reply)}
        ids_by_name = {kernel.name: kernel.id for kernel in kernels.values()}
        wanted = {ids_by_name[resolve_kernel(text, ids_by_name)] for text in only}
        self._recorder.record(Visit("kernels", [reply]))
        if kernels:
            self.schedule.note_listed(kernels.keys())
        else:
            log.warning("the API lists no kernels; nothing is erased")
        if self._token:
            try:
                self._holder = self.api.sign_in(self._token)
            except RequestError as error:
                log.warning(f"going on without SOL_EXECBENCH_TOKEN: {error}")
        self._kernels = [kernels[kernel_id] for kernel_id in sorted(wanted or kernels)]
        return self._kernels

    def read_kernels(self, plans: Sequence[KernelPlan], period: Period | None = None) -> None:
        schedule, owed_collections = self.schedule, self.schedule.owes_collections
        # Those that failed most recently go last, so that they cannot pass for an outage and hold back the rest.
        plans = sorted(plans, key=lambda plan: schedule.of(plan.kernel.id).failed_at or datetime.min)
        if plans:
            plans[0] = replace(plans[0], asks_default_stack=True)
            schedule.owes_collections = True
            for plan in plans:
                schedule.of(plan.kernel.id).is_owed |= plan.known is None and period is None
            schedule.write(self._job.data_dir)  # Should this job be killed, the next one knows what it meant to read.

        stacks, saved_at = self._stacks(), time.monotonic()
        for plan, visit in self._run(
            lambda plan: visits.visit_kernel(self.api, plan, stacks), plans, "Reading kernels"
        ):
            schedule.stacks |= visit.stacks
            self._gpu_stacks |= visit.gpu_stacks
            self._recorder.record(
                visit,
                kernel_id=plan.kernel.id,
                period=period,
                is_full_read=plan.known is None and visit.failure is None,
                is_whole_listing=visit.listing is not None and visit.listing.coverage is Coverage.WHOLE,
            )
            if self._succeeded(visit):
                self.has_read_a_kernel = True
                schedule.of(plan.kernel.id).stacks_read = stacks | visit.stacks
            if period is None:
                schedule.of(plan.kernel.id).note_visit(plan, visit)
            # What a kill loses here is read again. A backfill would not do so, as it resumes from the log.
            if schedule.backfill or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                schedule.write(self._job.data_dir)
                saved_at = time.monotonic()
        has_new_boards = self._read_new_stacks()
        if plans or owed_collections or has_new_boards:
            is_all = owed_collections or self._stacks() != stacks or has_new_boards
            self._read_collections({None} if is_all else {plan.kernel.collection for plan in plans})

    def read_own_cases(self, ask_again: bool) -> None:
        """Ask for the per-case results of each completed submission by the token's holder, once per version."""
        if self._holder is None:
            return
        memory, asked = self._job.update.fold.memory, self.schedule.cases_asked
        wanted = {
            submission_id: row.content_id
            for kernel in self._kernels
            for submission_id, row in memory.rows.of_kernel(kernel.id)
            if (row.user_id, row.status, row.is_withdrawn) == (self._holder, "COMPLETED", False)
            and (ask_again or asked.get(submission_id) != row.content_id)
        }
        refusals = 0
        for submission_id, visit in self._run(partial(visits.visit_submission, self.api), [*wanted], "Reading cases"):
            self._recorder.record(visit)
            is_refused = isinstance(visit.failure, RefusedError)
            refusals += is_refused
            if is_refused or self._succeeded(visit):
                asked[submission_id] = wanted[submission_id]
        if refusals:
            log.warning(f"the API refused the cases of {refusals} submissions; `pipeline backfill` asks again")

    def is_all_failing(self) -> bool:
        return self.schedule.failing().keys() >= {kernel.id for kernel in self._kernels}

    def _read_new_stacks(self) -> bool:
        """A stack first met on one kernel may have boards on those read before it; returns whether there were any."""
        stacks, states = self._stacks(), self.schedule.kernels
        unread = {i: stacks - state.stacks_read for i, state in states.items() if state.stacks_read}
        behind = [kernel for kernel in self._kernels if unread.get(kernel.id) and not states[kernel.id].is_owed]
        self.schedule.owes_collections |= bool(behind)

        def visit_boards(kernel: KernelSummary) -> Visit:
            return visits.visit_kernel_boards(self.api, kernel, unread[kernel.id])

        for kernel, visit in self._run(visit_boards, behind, "Reading new stacks"):
            self._recorder.record(visit)
            if self._succeeded(visit):
                states[kernel.id].stacks_read = stacks
        return bool(behind)

    def _read_collections(self, names: Set[str | None]) -> None:
        """The boards of the named collections, and of those whose members no tag tells. None stands for any."""
        if self.outage:
            return
        listed = visits.visit_collections(self.api)
        self._recorder.record(listed)
        collections = [
            record
            for reply in listed.replies
            for record in reply.records
            if isinstance(record, Collection)
            and (None in names or record.name in names or record.name not in COLLECTION_OF_TAG.values())
        ]
        has_only_failed = bool(self.failures) and not self.has_read_a_kernel
        is_done, stacks = self._succeeded(listed), self._stacks()
        if has_only_failed and not is_done:
            self.outage = self.outage or OutageError(f"cannot read the API at {self.api.location}: {self.failures[0]}")

        def visit_boards(collection: Collection) -> Visit:
            return visits.visit_collection(self.api, collection, stacks, self._gpu_stacks)

        for _, visit in self._run(visit_boards, collections, "Reading collections"):
            self._recorder.record(visit)
            is_done &= self._succeeded(visit)
        self.schedule.owes_collections = not is_done or self.outage is not None

    def _run(self, work: Callable[[Task], Visit], tasks: Sequence[Task], what: str) -> Iterator[tuple[Task, Visit]]:
        if self.outage:
            return
        results = run_concurrently(work, tasks, _CONNECTIONS)
        for result in tracked(results, len(tasks), what):
            yield result
            if self.outage:
                break
        yield from results  # Visits that an outage cut short are no progress, but may hold replies.

    def _succeeded(self, visit: Visit) -> bool:
        if isinstance(visit.failure, OutageError):
            self.outage = self.outage or visit.failure
        elif visit.failure is not None:
            self.failures.append(f"{visit.subject}: {visit.failure}")
        return visit.failure is None

    def _stacks(self) -> set[str]:
        return self.schedule.stacks | KNOWN_STACKS


@contextmanager
def crawling(job: Job, network: Network, repeat_after: timedelta = timedelta(0)) -> Iterator[Crawl]:
    """An outage fails the job in one line, unless some kernel was read before it: that much is then published."""
    crawl = Crawl(job, network, repeat_after)
    try:
        yield crawl
    finally:
        crawl.api.http.close()
        job.record.requests = crawl.api.http.requests
    crawl.schedule.write(job.data_dir)
    if crawl.outage is not None:
        if not crawl.has_read_a_kernel:
            raise crawl.outage
        job.fail(str(crawl.outage))
    job.record.has_read_api = not crawl.is_all_failing()
    for failure in crawl.failures:
        job.fail(failure)
