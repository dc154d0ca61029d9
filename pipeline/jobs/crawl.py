"""The steps in which `ingest` and `backfill` read the API and archive the replies.

A fetch is a set of replies that are archived together, such as a kernel's listing (of submissions) and its boards (a
ranking for each GPU and stack, or version of NVIDIA's evaluation software). The schedule is the file that keeps track,
between jobs, of what has been read and what is pending.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TypeVar

from pipeline import log
from pipeline.config.settings import Network
from pipeline.jobs.archiver import Archiver, cache_age_s
from pipeline.jobs.job import Job
from pipeline.jobs.plan import is_due
from pipeline.jobs.progress import tracked
from pipeline.jobs.schedule import WATCH_TIME, Schedule
from pipeline.jobs.workers import run_concurrently
from pipeline.normalize.findings import Findings
from pipeline.normalize.rows import UNKNOWN, board_subject, gpu_stack_of
from pipeline.normalize.suspect_replies import is_marked
from pipeline.text.formatting import first_few
from pipeline.text.name_matching import resolve_kernel
from schemas.api import COLLECTION_OF_TAG, DEFAULT_GPUS, IN_FLIGHT_STATUSES, Collection, KernelSummary, collections_of
from schemas.clock import utc_now
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench import fetches
from sources.sol_execbench.api import Api
from sources.sol_execbench.fetches import Fetch, GpuStack, KernelPlan, KnownBoards
from sources.sol_execbench.listing import Coverage
from sources.sol_execbench.older_rows import DateFilter

# Enough connections to sustain the default request rate when a reply takes up to 0.75 seconds.
_CONNECTIONS = 6
_SECONDS_BETWEEN_SAVES = 1
_BOARD_KINDS = ("board", "absent board")  # A board once recorded as either kind is expected to exist.

Task = TypeVar("Task")


class Crawl:
    """Each step raises OutageError if the API is down. It adds any other failure to `failures`, and goes on."""

    def __init__(self, job: Job, network: Network, repeat_after: timedelta) -> None:
        self.schedule = Schedule.read(job.data_dir)
        self._archiver = Archiver(job, self.schedule, repeat_after)
        self.api = Api(network.base_url, network.rate, network.retries, self._archiver.cached, network.timeout)
        self.kernels: list[KernelSummary] = []
        self.kernels_read = 0
        self.failures: list[str] = []
        self.stale_kernels: list[int] = []
        self.date_filter = DateFilter()
        self.out_of_reach: dict[int, int] = {}  # By kernel id, about how many submissions the API would not serve.
        self._job = job
        self._last_tick_at = self.schedule.last_tick_at
        self._token = network.token
        self._holder: int | None = None  # The id of the user who owns the token.
        self._is_selection = False
        # By collection name, the pairs of GPU and stack that have ranked rows, and so must have a board.
        self._gpu_stacks: dict[str | None, set[GpuStack]] = defaultdict(set)

    def list_kernels(self, only: Sequence[str]) -> list[KernelSummary]:
        """Make the job's first request. If `only` names kernels, the later steps read just those kernels."""
        reply, _ = self.api.get("/kernels", "kernels")
        kernels = {kernel.id: kernel for kernel in fetches.kernels_listed(reply)}
        ids_by_name = {kernel.name: kernel.id for kernel in kernels.values()}
        collections = {kernel.name: collections_of(kernel.tags or ()) for kernel in kernels.values()}
        wanted = {ids_by_name[resolve_kernel(text, ids_by_name, collections=collections)] for text in only}
        findings = self._keep(Fetch("kernels", [reply]))
        if findings.has_changed_standings:
            self.schedule.owed_collections.add(None)
        self.schedule.unusable = findings.unusable
        if self.schedule.unusable:
            self.failures.append(f"the list of kernels: {self.schedule.unusable}")
        if kernels:
            self._job.record.site_submissions = sum(kernel.submission_count or 0 for kernel in kernels.values())
            self.schedule.note_listed(kernels.keys())
        else:
            log.warning("the API lists no kernels; nothing is erased")
        if self._token:
            try:
                self._holder = self.api.sign_in(self._token)
            except RequestError as error:
                log.warning(f"going on without SOL_EXECBENCH_TOKEN: {error}")
        self._is_selection = bool(wanted)
        self.kernels = [kernels[kernel_id] for kernel_id in sorted(wanted or kernels)]
        return self.kernels

    def fetch_kernels(self, plans: Sequence[KernelPlan]) -> None:
        if not plans:
            return
        # In case the schedule file was lost, recover its set of stacks from the boards on record. The listings cannot
        # be relied on for this, since they may no longer show any row of an old stack.
        filled = (subject for subject, entrants in self._job.known.entrants.items() if entrants)
        self.schedule.stacks |= {gpu_stack_of(subject)[1] for subject in filled} - {UNKNOWN}
        schedule, stacks = self.schedule, self.schedule.known_stacks()
        # Kernels that failed most recently go last. A run of failures at the start would look like an outage, and stop
        # the job before it had read the healthy kernels.
        plans = sorted(plans, key=lambda plan: schedule.of(plan.kernel.id).failed_at or datetime.min)
        # One kernel also asks for its board without naming a stack, which shows if the site has a new default stack.
        first_with_all_boards = next((plan for plan in plans if plan.choose_stacks is None), None)
        plans = [
            replace(
                plan,
                asks_default_stack=plan is first_with_all_boards,
                boards=self._known_boards("kernel", plan.kernel.id, asks_closed=plan.is_full_read),
            )
            for plan in plans
        ]
        schedule.note_planned(plans, self._last_tick_at)
        schedule.write(self._job.data_dir)
        saved_at = time.monotonic()
        fetch_kernel = partial(fetches.fetch_kernel, self.api, stacks=stacks, date_filter=self.date_filter)
        for plan, fetch in self._run(fetch_kernel, plans, "Reading kernels"):
            self._keep_kernel(plan, fetch)
            # Saving once a second is enough for `ingest`: after a kill, the next run reads the unsaved kernels again. A
            # resumed backfill skips every kernel that it has already archived, so it must save after each kernel.
            if schedule.backfill or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                schedule.write(self._job.data_dir)
                saved_at = time.monotonic()

    def fetch_new_stacks(self) -> None:
        """When a new stack appears on one kernel, read that stack's boards for the kernels that were read earlier."""
        stacks, states = self.schedule.known_stacks(), self.schedule.kernels
        unread = {key: stacks - state.stacks_read for key, state in states.items() if state.stacks_read}
        behind = [kernel for kernel in self.kernels if unread.get(kernel.id) and not states[kernel.id].is_owed]
        self.schedule.owed_collections.update(kernel.collection for kernel in behind)

        def fetch_boards(kernel: KernelSummary) -> Fetch:
            return fetches.fetch_kernel_boards(self.api, kernel, unread[kernel.id])

        for kernel, fetch in self._run(fetch_boards, behind, "Reading new stacks"):
            self._keep(fetch)
            if self._has_succeeded(fetch):
                states[kernel.id].stacks_read = stacks

    def fetch_collections(self, max_age: timedelta) -> None:
        """Read the boards of the pending collections, or of all collections if `max_age` makes a new read due.

        Any collection whose members cannot be derived from kernel tags is read along with them, since it may contain a
        kernel that has changed.
        """
        pending, now = self.schedule.owed_collections, utc_now()
        is_daily_read = is_due(self.schedule.collections_read_at, now, max_age)
        if self._is_selection:
            pending.update(kernel.collection for kernel in self.kernels)
        elif self.kernels and is_daily_read:
            pending.add(None)
        if not pending:
            return
        listed = fetches.fetch_collections(self.api)
        self._keep(listed)
        if isinstance(listed.failure, OutageError):
            raise listed.failure
        if listed.failure and self.failures and not self.kernels_read:
            raise OutageError(f"cannot read the API at {self.api.location}: {self.failures[0]}")
        if not self._has_succeeded(listed):
            return
        # A changed kernel marks only its first collection as pending, but may belong to others too.
        pending = pending.union(*(kernel.collections for kernel in self.kernels if kernel.collection in pending))
        collections = [
            record
            for record in listed.replies[0].records
            if isinstance(record, Collection)
            and (None in pending or record.name in pending or record.name not in COLLECTION_OF_TAG.values())
        ]
        stacks, failed = self.schedule.known_stacks(), set[str | None]()
        known = {each.id: self._known_boards("collection", each.id, asks_closed=is_daily_read) for each in collections}

        def fetch_boards(collection: Collection) -> Fetch:
            served, skipped = known[collection.id]
            expected = served | self._gpu_stacks[collection.name]
            return fetches.fetch_collection(self.api, collection, stacks, expected, skipped)

        for collection, fetch in self._run(fetch_boards, collections, "Reading collections"):
            self._keep(fetch)
            if not self._has_succeeded(fetch):
                failed.add(collection.name)
        self.schedule.owed_collections = failed
        if is_daily_read and None in pending:
            self.schedule.collections_read_at = now

    def fetch_own_rows(self, plans: Sequence[KernelPlan]) -> None:
        """Read the listings again with the token, to get its holder's private rows. Public data never depends on it."""
        if self._holder is None:
            return
        due = [plan for plan in plans if plan.is_full_read or self._may_have_own_news(plan.kernel.id)]
        fetch_rows = partial(fetches.fetch_own_rows, self.api, since=utc_now() - WATCH_TIME, date_filter=DateFilter())
        with self.api.signed_in():
            for plan, fetch in self._run(fetch_rows, due, "Reading private rows"):
                self._archiver.keep(fetch, **_listing_fields(plan, fetch))
                if fetch.failure and self.api.token_failure:
                    continue
                if self._has_succeeded(fetch) and fetch.listing and fetch.listing.is_from_start:
                    self.out_of_reach.pop(plan.kernel.id, None)

    def _may_have_own_news(self, kernel_id: int) -> bool:
        """Whether the token may show something new on this kernel.

        It may if this job saw the kernel's count change, since the count includes private rows. It also may if a
        submission by the token's holder is still being evaluated, or has just left the public listing.
        """
        started_at = self._job.record.started_at
        own = (row for row in self._job.known.rows_of(kernel_id).values() if row.user_id == self._holder)
        return (self.schedule.of(kernel_id).count_changed_at or datetime.min) >= started_at or any(
            row.read_at >= started_at if row.is_withdrawn else row.status in IN_FLIGHT_STATUSES for row in own
        )

    def fetch_own_cases(self, *, ask_again: bool) -> None:
        """Ask for the per-case results of the token holder's completed submissions that are new or have changed."""
        if self._holder is None:
            return
        asked = self.schedule.cases_asked
        wanted = {
            submission_id: row.content_id
            for kernel in self.kernels
            for submission_id, row in self._job.known.rows_of(kernel.id).items()
            if (row.user_id, row.status, row.is_withdrawn) == (self._holder, "COMPLETED", False)
            and (ask_again or asked.get(submission_id) != row.content_id)
        }
        refusals = 0
        for submission_id, fetch in self._run(partial(fetches.fetch_submission, self.api), [*wanted], "Reading cases"):
            self._archiver.keep(fetch)
            if fetch.failure and self.api.token_failure:
                continue
            is_refused = isinstance(fetch.failure, RefusedError)
            refusals += is_refused
            if is_refused or self._has_succeeded(fetch):
                asked[submission_id] = wanted[submission_id]
        if refusals:
            log.warning(f"the API refused the cases of {refusals} submissions; `pipeline backfill` asks again")

    def _keep_kernel(self, plan: KernelPlan, fetch: Fetch) -> None:
        state = self.schedule.of(plan.kernel.id)
        is_full_read = plan.is_full_read and fetch.failure is None
        findings = self._keep(fetch, is_full_read=is_full_read, **_listing_fields(plan, fetch))
        if fetch.listing and fetch.is_cut_short:
            known_ids = fetch.listing.ids | self._job.known.rows_of(plan.kernel.id).keys()
            stated = max(fetch.listing.total, plan.kernel.submission_count or 0)
            self.out_of_reach[plan.kernel.id] = max(0, stated - len(known_ids))
        self.schedule.stacks |= fetch.stacks
        listed_gpus = plan.kernel.gpu_types or DEFAULT_GPUS
        self._gpu_stacks[plan.kernel.collection] |= {pair for pair in fetch.gpu_stacks if pair[0] in listed_gpus}
        if findings.has_changed_standings:
            self.schedule.owed_collections.add(plan.kernel.collection)
        if state.is_newer_than(fetch):
            findings.has_suspect_reply = True
            self.stale_kernels.append(plan.kernel.id)
        if self._has_succeeded(fetch):
            self.kernels_read += 1
            state.stacks_read |= fetch.stacks_read
        if plan.period is None:
            state.note_fetch(plan, fetch, findings)

    def _keep(self, fetch: Fetch, **fields: object) -> Findings:
        """Archive the fetch, and mark it as failed if a reply is mostly unusable or an expected board is absent.

        A board that has been absent for a day counts as closed, and is no longer a failure.
        """
        findings = self._archiver.keep(fetch, **fields)
        self._job.record.cache_age_s = max(self._job.record.cache_age_s, cache_age_s(fetch.replies))
        if findings.unusable:
            fetch.failure = fetch.failure or RequestError(findings.unusable)
        for board, error in fetch.absent_boards.items():
            if not is_marked(self._job.known, "closed board", board_subject(fetch.scope, *board)):
                fetch.failure = fetch.failure or error
        return findings

    def _known_boards(self, scope: str, owner_id: int, asks_closed: bool) -> KnownBoards:
        subjects = {pair: board_subject(scope, owner_id, *pair) for pair in self._board_gpu_stacks}
        known = self._job.known
        expected = {pair for pair in subjects if any((kind, subjects[pair]) in known.contents for kind in _BOARD_KINDS)}
        closed = {pair for pair in expected if is_marked(known, "closed board", subjects[pair])}
        return KnownBoards(expected, skipped=set() if asks_closed else closed)

    @cached_property
    def _board_gpu_stacks(self) -> set[GpuStack]:
        return {gpu_stack_of(subject) for kind, subject in self._job.known.contents if kind in _BOARD_KINDS}

    def _run(self, work: Callable[[Task], Fetch], tasks: Sequence[Task], what: str) -> Iterator[tuple[Task, Fetch]]:
        results = run_concurrently(work, tasks, _CONNECTIONS)
        for task, fetch in tracked(results, len(tasks), what):
            yield task, fetch
            if isinstance(fetch.failure, OutageError):
                yield from results  # The outage interrupted these fetches, but they may have replies to archive.
                raise fetch.failure

    def _has_succeeded(self, fetch: Fetch) -> bool:
        if isinstance(fetch.failure, RequestError):
            self.failures.append(f"{fetch.subject}: {fetch.failure}")
        return fetch.failure is None


def _listing_fields(plan: KernelPlan, fetch: Fetch) -> dict[str, object]:
    return {
        "kernel_id": plan.kernel.id,
        "period": plan.period,
        "is_whole_listing": fetch.listing is not None and fetch.listing.coverage is Coverage.WHOLE,
        "is_from_start": fetch.listing is not None and fetch.listing.is_from_start,
    }


@contextmanager
def crawling(job: Job, network: Network, repeat_after: timedelta = timedelta(0)) -> Iterator[Crawl]:
    """Yield a `Crawl`, and afterwards save its schedule and report its failures.

    An outage fails the whole job if no kernel has been read yet. Otherwise the job publishes what it has read.
    """
    crawl = Crawl(job, network, repeat_after)
    try:
        yield crawl
    except OutageError as outage:
        if not crawl.kernels_read:
            crawl.schedule.write(job.data_dir)
            raise
        job.fail(str(outage))
    finally:
        crawl.api.http.close()
        job.record.requests = crawl.api.http.requests
    crawl.schedule.write(job.data_dir)
    job.record.has_read_api = bool({kernel.id for kernel in crawl.kernels} - set(crawl.schedule.failing()))
    if crawl.api.token_failure:
        log.warning(f"SOL_EXECBENCH_TOKEN stopped working, so the job went on without it: {crawl.api.token_failure}")
    if crawl.stale_kernels:
        kernels = first_few([str(key) for key in sorted(crawl.stale_kernels)])
        log.warning("a cache served copies from before the last read; they are read again next time", kernels=kernels)
    for failure in crawl.failures:
        job.fail(failure)
