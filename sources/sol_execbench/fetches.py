"""Fetches: sets of requests whose replies are archived together.

A kernel's fetch reads its definition, its listing (the pages of /submissions) and its boards (rankings of users). A
collection's fetch reads its boards. There is a board for each GPU and stack, the version of the evaluation software.
"""

import json
import re
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from typing import NamedTuple
from urllib.parse import quote

from pydantic import ValidationError

from schemas.api import COLLECTION_OF_TAG, DEFAULT_GPUS, Collection, Kernel, KernelSummary, Submission
from schemas.logs import AbsentBoard, Period
from schemas.records import CollectionBoard, KernelBoard, Rejected
from schemas.validation import validate
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench.api import Api, Reply
from sources.sol_execbench.listing import KnownRows, Listing, walk_listing
from sources.sol_execbench.older_rows import DateFilter

# No endpoint lists the stacks. New stacks are learnt from submissions, and from a board requested without a stack.
KNOWN_STACKS = frozenset({"v1.0", "v1.1"})

GpuStack = tuple[str, str]


class KnownBoards(NamedTuple):
    """What earlier reads showed about the boards of one kernel or collection."""

    expected: Set[GpuStack] = frozenset()  # Boards that should exist, even on a GPU that is no longer listed.
    # Closed boards, which the server has lacked for a day or more. They are asked for only in the daily full read.
    skipped: Set[GpuStack] = frozenset()


@dataclass
class Fetch:
    subject: str
    replies: list[Reply] = field(default_factory=list)
    failure: RequestError | OutageError | None = None  # The replies from before a failure are still valid.
    listing: Listing | None = None
    is_cut_short: bool = False  # The API would not serve rows as old as `KernelPlan.back_to` asked for.
    stacks: set[str] = field(default_factory=set)  # The stacks seen in public rows and on boards.
    # Each (GPU, stack) that has a correct public row, and so must have a board.
    gpu_stacks: set[GpuStack] = field(default_factory=set)
    stacks_read: Set[str] = frozenset()  # The stacks whose boards were asked for.
    rows: list[Submission] = field(default_factory=list)
    scope: str = "kernel"  # Whose boards these are: "kernel" or "collection".
    # Boards that should exist, but that the server lacks. The caller counts each as a failure for the first day.
    absent_boards: dict[AbsentBoard, RequestError] = field(default_factory=dict)

    def add(self, reply: Reply) -> None:
        self.replies.append(reply)
        for row in (record for record in reply.records if isinstance(record, Submission)):
            self.rows.append(row)
            if (stack := row.evaluation_stack_version) and not row.is_private:
                self.stacks.add(stack)
                if row.gpu_type and row.is_correct:
                    self.gpu_stacks.add((row.gpu_type, stack))
        boards = (record for record in reply.records if isinstance(record, KernelBoard | CollectionBoard))
        self.stacks.update(filter(None, (board.head.evaluation_stack_version for board in boards)))


@dataclass(frozen=True)
class KernelPlan:
    kernel: KernelSummary
    known: KnownRows | None = None  # The rows we have. If set, the definition is not read and paging may stop early.
    choose_stacks: Callable[[Fetch, Set[str]], Set[str]] | None = None  # Given the listing, picks the stacks to read.
    period: Period | None = None  # If set, only submissions within it are wanted.
    back_to: datetime | None = None  # If the API truncates the listing, ask for older rows by date, back to this time.
    asks_default_stack: bool = False
    boards: KnownBoards = field(default_factory=KnownBoards)

    @property
    def is_full_read(self) -> bool:
        return self.known is None


def kernels_listed(reply: Reply) -> Iterator[KernelSummary]:
    """The kernels in a reply of /kernels. An item that failed validation is included if its id and name are valid."""
    for record in reply.records:
        if isinstance(record, KernelSummary):
            yield record
        elif isinstance(record, Rejected) and isinstance(raw := json.loads(record.raw), dict):
            with suppress(ValidationError):
                yield validate(KernelSummary, {"id": raw.get("id"), "name": raw.get("name")})


def fetch_kernel(api: Api, plan: KernelPlan, stacks: Set[str], date_filter: DateFilter) -> Fetch:
    """Read a kernel's definition, listing and boards, as far as the plan asks.

    Boards are read last, so that every listed result already existed when its board was read. If the board omits such
    a result although it should show it, the warehouse can then safely treat the result as withdrawn.
    """
    kernel = plan.kernel
    with _fetching(f"kernel {kernel.id} ({kernel.name})") as fetch:
        if plan.is_full_read:
            fetch.add(api.get(f"/kernels/{kernel.id}", "kernel")[0])
            defined = [record for record in fetch.replies[0].records if isinstance(record, Kernel) and record.gpu_types]
            kernel = defined[0] if defined and not kernel.gpu_types else kernel
        try:
            _read_listing(api, fetch, plan, date_filter)
        except RequestError as error:
            fetch.failure = error  # Go on: even without the listing, the boards give each user's best result.
        if plan.asks_default_stack:
            with suppress(RequestError):  # This only discovers new stacks. The board is read again below.
                fetch.add(api.get(_board_path(kernel, _gpus(kernel)[0]), "kernel board")[0])
        stacks = stacks | fetch.stacks
        fetch.stacks_read = plan.choose_stacks(fetch, stacks) if plan.choose_stacks and not fetch.failure else stacks
        _read_boards(api, fetch, kernel, stacks, plan.boards)
    return fetch


def fetch_own_rows(api: Api, plan: KernelPlan, since: datetime, date_filter: DateFilter) -> Fetch:
    """Read the listing again for the token holder's private rows. Call it inside `Api.signed_in`.

    Unless the plan is a full read, paging stops at `since` or at `plan.back_to`, whichever is earlier.
    """
    with _fetching(f"kernel {plan.kernel.id} ({plan.kernel.name}), signed in") as fetch:
        if plan.is_full_read:
            _read_listing(api, fetch, plan, date_filter)
        else:
            fetch.listing = walk_listing(api, plan.kernel.id, fetch.add, since=min(since, plan.back_to or since))
    return fetch


def fetch_kernel_boards(api: Api, kernel: KernelSummary, stacks: Set[str]) -> Fetch:
    with _fetching(f"kernel {kernel.id} ({kernel.name})") as fetch:
        fetch.stacks_read = stacks
        _read_boards(api, fetch, kernel, stacks, KnownBoards())
    return fetch


def fetch_collections(api: Api) -> Fetch:
    with _fetching("collections") as fetch:
        fetch.add(api.get("/collections", "collections")[0])
    return fetch


def fetch_collection(
    api: Api, collection: Collection, stacks: Set[str], expected: Set[GpuStack], skipped: Set[GpuStack] = frozenset()
) -> Fetch:
    with _fetching(f"collection {collection.name}") as fetch:
        # No tag marks this collection's kernels, so ask for their ids.
        if collection.name not in COLLECTION_OF_TAG.values():
            fetch.add(api.get(f"/collections/{collection.id}", "collection")[0])
        fetch.stacks_read = stacks
        _read_boards(api, fetch, collection, stacks, KnownBoards(expected, skipped))
    return fetch


def fetch_submission(api: Api, submission_id: int) -> Fetch:
    with _fetching(f"submission {submission_id}") as fetch:
        fetch.add(api.get(f"/submissions/{submission_id}", "submission")[0])
    return fetch


@contextmanager
def _fetching(subject: str) -> Iterator[Fetch]:
    fetch = Fetch(subject)
    try:
        yield fetch
    except RequestError as error:
        fetch.failure = fetch.failure or error
    except OutageError as error:
        fetch.failure = error


def _read_listing(api: Api, fetch: Fetch, plan: KernelPlan, date_filter: DateFilter) -> None:
    since = plan.period.start if plan.period else None
    fetch.listing = listing = walk_listing(api, plan.kernel.id, fetch.add, plan.known, since)
    if not listing.may_be_cut:
        return
    # If the kernel's submission count equals the rows read, there are no older rows. A higher count proves nothing,
    # because it includes private rows.
    listing.is_from_start = plan.kernel.submission_count == listing.total == len(listing.ids)
    if plan.back_to is not None:
        date_filter.walk_back(api, plan.kernel.id, fetch.add, listing, plan.back_to)
        fetch.is_cut_short = not listing.is_from_start and listing.oldest_at >= plan.back_to


def _read_boards(
    api: Api, fetch: Fetch, owner: KernelSummary | Collection, stacks: Set[str], known: KnownBoards
) -> None:
    """Each board is read on its own: a failure is noted, and the others are still asked for."""
    fetch.scope = _scope(owner)
    newest = max(stacks, key=lambda stack: [int(number) for number in re.findall(r"\d+", stack)], default=None)
    expected = {*known.expected, *fetch.gpu_stacks}
    for gpu, stack in sorted(expected.union(product(_gpus(owner), stacks))):
        can_close = stack != newest or gpu not in _gpus(owner)
        if stack not in fetch.stacks_read or (can_close and (gpu, stack) in known.skipped):
            continue
        try:
            fetch.add(api.get(_board_path(owner, gpu), f"{fetch.scope} board", evaluation_stack_version=stack)[0])
        except RequestError as error:
            is_absent = isinstance(error, RefusedError) and error.status in (400, 404, 422)
            if is_absent and (gpu, stack) not in expected:
                continue  # A board with nothing to show may not exist.
            if is_absent and can_close:
                fetch.absent_boards[AbsentBoard(owner.id, gpu, stack)] = error
            else:
                fetch.failure = fetch.failure or error


def _gpus(owner: KernelSummary | Collection) -> list[str]:
    return list(dict.fromkeys(owner.gpu_types or DEFAULT_GPUS))


def _scope(owner: KernelSummary | Collection) -> str:
    return "collection" if isinstance(owner, Collection) else "kernel"


def _board_path(owner: KernelSummary | Collection, gpu: str) -> str:
    return f"/leaderboard/{_scope(owner)}/{owner.id}/{quote(gpu, safe='')}"
