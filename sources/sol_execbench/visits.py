"""A visit reads what belongs together: a kernel's definition, listing and boards, or a collection's boards."""

import json
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter
from urllib.parse import quote

from pydantic import ValidationError

from schemas.api import COLLECTION_OF_TAG, Collection, Kernel, KernelSummary, Submission
from schemas.records import CollectionBoard, KernelBoard, Rejected
from schemas.validation import validate
from sources.http.errors import OutageError, RefusedError, RequestError
from sources.sol_execbench.api import Api, Reply
from sources.sol_execbench.listing import KnownRows, Listing, walk_listing

# No endpoint lists the stacks. Others are learnt from rows and from the board that is served by default.
KNOWN_STACKS = frozenset({"v1.0", "v1.1"})
_DEFAULT_GPUS = ("B200",)
_SETTING = itemgetter("gpu_type", "evaluation_stack_version", "is_correct", "submission_mode")

GpuStack = tuple[str, str]


@dataclass
class Visit:
    subject: str
    replies: list[Reply] = field(default_factory=list)
    failure: RequestError | OutageError | None = None  # What was read before it is still good.
    listing: Listing | None = None
    stacks: set[str] = field(default_factory=set)  # Of its rows and boards.
    gpu_stacks: set[GpuStack] = field(default_factory=set)  # Those that have ranked rows, and so must have a board.
    row_times: list[datetime] = field(default_factory=list)

    def add(self, reply: Reply) -> None:
        self.replies.append(reply)
        rows = [vars(record) for record in reply.records if type(record) is Submission]
        self.row_times += [row["submitted_at"] or row["finished_at"] for row in rows]
        for gpu, stack, is_correct, mode in set(map(_SETTING, rows)):
            self.stacks.update([stack] if stack else ())
            if gpu and stack and is_correct and mode == "release":
                self.gpu_stacks.add((gpu, stack))
        boards = (record for record in reply.records if isinstance(record, KernelBoard | CollectionBoard))
        self.stacks.update(filter(None, (board.head.evaluation_stack_version for board in boards)))


@dataclass(frozen=True)
class KernelPlan:
    kernel: KernelSummary
    known: KnownRows | None = None  # If set, the definition is not read and paging may stop early.
    since: datetime | None = None
    asks_default_stack: bool = False


def kernels_listed(reply: Reply) -> Iterator[KernelSummary]:
    """A kernel whose entry is quarantined, say for a bad count, is still visited if its id and name can be read."""
    for record in reply.records:
        if isinstance(record, KernelSummary):
            yield record
        elif isinstance(record, Rejected) and isinstance(raw := json.loads(record.raw), dict):
            with suppress(ValidationError):
                yield validate(KernelSummary, {"id": raw.get("id"), "name": raw.get("name")})


def visit_kernel(api: Api, plan: KernelPlan, stacks: Set[str]) -> Visit:
    """Boards come last: a board read after the listing must show its results, or they do not count."""
    kernel = plan.kernel
    with _visiting(f"kernel {kernel.id} ({kernel.name})") as visit:
        if plan.known is None:
            visit.add(api.get(f"/kernels/{kernel.id}", "kernel")[0])
            defined = [record for record in visit.replies[0].records if isinstance(record, Kernel) and record.gpu_types]
            kernel = defined[0] if defined and not kernel.gpu_types else kernel
        try:
            visit.listing = walk_listing(api, kernel.id, visit.add, plan.known, plan.since)
        except RequestError as error:
            visit.failure = error  # The boards can still keep the ranking complete.
        if plan.asks_default_stack:
            with suppress(RefusedError):
                visit.add(api.get(_board_path(kernel, _gpus(kernel)[0]), "kernel board")[0])
        _read_boards(api, visit, kernel, stacks | visit.stacks, visit.gpu_stacks)
    return visit


def visit_kernel_boards(api: Api, kernel: KernelSummary, stacks: Set[str]) -> Visit:
    with _visiting(f"kernel {kernel.id} ({kernel.name})") as visit:
        _read_boards(api, visit, kernel, stacks, set())
    return visit


def visit_collections(api: Api) -> Visit:
    with _visiting("collections") as visit:
        visit.add(api.get("/collections", "collections")[0])
    return visit


def visit_collection(api: Api, collection: Collection, stacks: Set[str], expected: Set[GpuStack]) -> Visit:
    with _visiting(f"collection {collection.name}") as visit:
        if collection.name not in COLLECTION_OF_TAG.values():  # Tags tell the members of the others.
            visit.add(api.get(f"/collections/{collection.id}", "collection")[0])
        _read_boards(api, visit, collection, stacks, expected)
    return visit


def visit_submission(api: Api, submission_id: int) -> Visit:
    with _visiting(f"submission {submission_id}") as visit:
        visit.add(api.get(f"/submissions/{submission_id}", "submission")[0])
    return visit


@contextmanager
def _visiting(subject: str) -> Iterator[Visit]:
    visit = Visit(subject)
    try:
        yield visit
    except RequestError as error:
        visit.failure = visit.failure or error
    except OutageError as error:
        visit.failure = error


def _read_boards(
    api: Api, visit: Visit, owner: KernelSummary | Collection, stacks: Iterable[str], expected: Set[GpuStack]
) -> None:
    kind = "collection board" if isinstance(owner, Collection) else "kernel board"
    for gpu in _gpus(owner):
        for stack in sorted(stacks):
            try:
                visit.add(api.get(_board_path(owner, gpu), kind, evaluation_stack_version=stack)[0])
            except RefusedError as refusal:
                # A board with nothing to show may not exist.
                if refusal.status not in (400, 404, 422) or (gpu, stack) in expected:
                    raise


def _gpus(owner: KernelSummary | Collection) -> list[str]:
    return list(dict.fromkeys(owner.gpu_types or _DEFAULT_GPUS))


def _board_path(owner: KernelSummary | Collection, gpu: str) -> str:
    scope = "collection" if isinstance(owner, Collection) else "kernel"
    return f"/leaderboard/{scope}/{owner.id}/{quote(gpu, safe='')}"
