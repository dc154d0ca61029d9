"""Carry out planned visits to the API, archiving each as it ends. `ingest` and `backfill` differ only in the plan."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from pipeline import log
from pipeline.jobs.job import Job
from pipeline.jobs.progress import tracked
from pipeline.jobs.schedule import Schedule
from pipeline.jobs.workers import run_concurrently
from pipeline.naming import resolve_kernel
from pipeline.settings import Network
from schemas.api import COLLECTION_OF_TAG, Collection, KernelSummary
from schemas.clock import utc_now
from schemas.logs import Period, Read
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench import visits
from sources.sol_execbench.api import Api
from sources.sol_execbench.listing import Coverage
from sources.sol_execbench.saved import SavedReplies
from sources.sol_execbench.visits import GpuStack, KernelPlan, Visit
from warehouse.line_log import DamagedArchiveError

# Enough to keep to the default rate when a reply takes up to three quarters of a second.
_CONNECTIONS = 6

Task = TypeVar("Task")


class Crawl:
    def __init__(self, job: Job, network: Network) -> None:
        self.schedule = Schedule.read(job.data_dir)
        self.api = Api(network.base_url, network.rate, network.retries, self._cached)
        self.outage: OutageError | None = None
        self.has_read_a_kernel = False
        self._job = job
        self._token = network.token
        self._holder: int | None = None
        self._gpu_stacks: set[GpuStack] = set()

    def read_kernel_list(self, only: Sequence[str]) -> list[KernelSummary]:
        """The first request of a job. With `only`, just the kernels that it names."""
        reply, _ = self.api.get("/kernels", "kernels")
        kernels = {record.id: record for record in reply.records if isinstance(record, KernelSummary)}
        ids_by_name = {kernel.name: kernel.id for kernel in kernels.values()}
        wanted = {ids_by_name[resolve_kernel(text, ids_by_name)] for text in only}
        self._archive(Visit("kernels", [reply]))
        if not kernels:
            log.warning("the API lists no kernels; nothing is erased")
        if self._token:
            try:
                self._holder = self.api.sign_in(self._token)
            except RequestError as error:
                log.warning(f"going on without SOL_EXECBENCH_TOKEN: {error}")
        return [kernels[kernel_id] for kernel_id in sorted(wanted or kernels)]

    def read_kernels(self, plans: Sequence[KernelPlan], period: Period | None = None) -> None:
        schedule, owed_collections = self.schedule, self.schedule.owes_collections
        # Those that failed last time go last, so that they cannot pass for an outage and hold back the rest.
        plans = sorted(plans, key=lambda plan: schedule.of(plan.kernel.id).has_failed)
        if plans:
            plans[0] = replace(plans[0], asks_default_stack=True)
            schedule.owes_collections = True
            for plan in plans:
                schedule.of(plan.kernel.id).is_owed |= plan.known is None and period is None
            schedule.write(self._job.data_dir)  # Should this job be killed, the next one knows what it meant to read.

        stacks, stacks_read = self._stacks(), {}
        for plan, visit in self._run(
            lambda plan: visits.visit_kernel(self.api, plan, stacks), plans, "Reading kernels"
        ):
            self._archive(
                visit,
                kernel_id=plan.kernel.id,
                period=period,
                is_full_read=plan.known is None and visit.failure is None,
                is_whole_listing=visit.listing is not None and visit.listing.coverage is Coverage.WHOLE,
            )
            schedule.stacks |= visit.stacks()
            self._gpu_stacks |= visit.gpu_stacks()
            if period is None:
                self._note_visit(plan, visit)
                schedule.write(self._job.data_dir)
            if self._succeeded(visit):
                self.has_read_a_kernel = True
                stacks_read[plan.kernel.id] = stacks | visit.stacks()
        self._read_new_stacks([plan.kernel for plan in plans], stacks_read)
        if plans or owed_collections:
            self._read_collections(None if owed_collections else {plan.kernel.collection for plan in plans})

    def read_own_cases(self, kernels: Sequence[KernelSummary], ask_again: bool) -> None:
        """Ask once for the per-case results of each completed submission by the token's holder."""
        if self._holder is None:
            return
        memory, in_vain = self._job.update.fold.memory, self.schedule.asked_in_vain
        wanted = [
            submission_id
            for kernel in kernels
            for submission_id, row in memory.rows.of_kernel(kernel.id)
            if (row.user_id, row.status, row.is_withdrawn) == (self._holder, "COMPLETED", False)
            and ("case results", str(submission_id)) not in memory.subjects
            and (ask_again or submission_id not in in_vain)
        ]
        refusals = 0
        for submission_id, visit in self._run(lambda i: visits.visit_submission(self.api, i), wanted, "Reading cases"):
            self._archive(visit)
            is_refused = isinstance(visit.failure, RefusedError)
            refusals += is_refused
            if (is_refused or self._succeeded(visit)) and ("case results", str(submission_id)) not in memory.subjects:
                in_vain.add(submission_id)
        if refusals:
            log.warning(f"the API refused the cases of {refusals} submissions; `pipeline backfill` asks again")

    def _read_new_stacks(self, kernels: Sequence[KernelSummary], stacks_read: dict[int, set[str]]) -> None:
        """A stack first met on one kernel may have boards on those read before it."""
        stacks = self._stacks()
        behind = [kernel for kernel in kernels if stacks - stacks_read.get(kernel.id, stacks)]

        def visit_boards(kernel: KernelSummary) -> Visit:
            return visits.visit_kernel_boards(self.api, kernel, stacks - stacks_read[kernel.id])

        for kernel in behind:
            self.schedule.of(kernel.id).is_owed = True
        for kernel, visit in self._run(visit_boards, behind, "Reading new stacks"):
            self._archive(visit)
            self.schedule.of(kernel.id).is_owed = not self._succeeded(visit)

    def _read_collections(self, names: Set[str | None] | None) -> None:
        """The boards of the named collections, or of all. None among the names is one that no tag tells."""
        if self.outage:
            return
        listed = visits.visit_collections(self.api)
        self._archive(listed)
        collections = [
            record
            for reply in listed.replies
            for record in reply.records
            if isinstance(record, Collection)
            and (names is None or (record.name if record.name in COLLECTION_OF_TAG.values() else None) in names)
        ]
        is_done, stacks = self._succeeded(listed), self._stacks()

        def visit_boards(collection: Collection) -> Visit:
            return visits.visit_collection(self.api, collection, stacks, self._gpu_stacks)

        for _, visit in self._run(visit_boards, collections, "Reading collections"):
            self._archive(visit)
            is_done &= self._succeeded(visit)
        self.schedule.owes_collections = not is_done or self.outage is not None

    def _note_visit(self, plan: KernelPlan, visit: Visit) -> None:
        state, now = self.schedule.of(plan.kernel.id), utc_now()
        if state.submission_count not in (None, plan.kernel.submission_count):  # First sight is not a change.
            state.count_changed_at = now
        state.submission_count = plan.kernel.submission_count
        state.has_failed = visit.failure is not None
        state.is_owed = state.has_failed or visit.listing is None or visit.listing.coverage is Coverage.MOVING
        state.newest_row_at = max((row.listed_at for row in visit.rows()), default=state.newest_row_at)
        if visit.listing is not None and not state.is_owed:
            state.listed_total = visit.listing.total
            state.fully_read_at = visit.replies[0].read_at if plan.known is None else state.fully_read_at

    def _run(self, work: Callable[[Task], Visit], tasks: Sequence[Task], what: str) -> Iterator[tuple[Task, Visit]]:
        tasks = () if self.outage else tasks
        return tracked(run_concurrently(work, tasks, _CONNECTIONS), len(tasks), what)

    def _succeeded(self, visit: Visit) -> bool:
        if isinstance(visit.failure, OutageError):
            self.outage = self.outage or visit.failure
        elif visit.failure is not None:
            self._job.fail(f"{visit.subject}: {visit.failure}")
        return visit.failure is None

    def _archive(self, visit: Visit, **fields: object) -> None:
        if not visit.replies:
            return
        update, reads = self._job.update, []
        for reply in visit.replies:
            document = update.archive.store(reply.body)
            reads.append(
                Read(
                    document=document,
                    adapter=SavedReplies.name,
                    location=reply.location,
                    read_at=reply.read_at,
                    is_listing=reply.is_listing,
                )
            )
            if reply.etag:
                self.schedule.etags[reply.location] = reply.etag, document
        entry = self._job.entry(reads=reads, **fields)
        update.take(entry, [reply.records for reply in visit.replies])

    def _cached(self, location: str) -> tuple[str, bytes] | None:
        if location not in self.schedule.etags:
            return None
        etag, document = self.schedule.etags[location]
        try:
            with self._job.update.archive.open(document) as stream:
                return etag, stream.read()
        except DamagedArchiveError:
            return None

    def _stacks(self) -> set[str]:
        return self.schedule.stacks | visits.KNOWN_STACKS


@contextmanager
def crawling(job: Job, network: Network) -> Iterator[Crawl]:
    """An outage fails the job, unless some kernel was read before it: that much is then published."""
    crawl = Crawl(job, network)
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
