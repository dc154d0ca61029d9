"""The objects that the SOL-ExecBench API returns.

A kernel is a problem to solve, timed on several cases (input shapes). A collection is a named set of kernels. A board
ranks each user's best result on a kernel or a collection, for one GPU and one version of the evaluation stack.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from schemas.manifests import Integer, Natural, Text100, Text200
from schemas.validation import Input, Measure, Moment, Name, Text

IN_FLIGHT_STATUSES = frozenset({"QUEUED", "PENDING", "RUNNING", "EVALUATING", "PENDING_RESULT"})
COLLECTION_OF_TAG = {"L1": "l1", "L2": "l2", "Quant": "quant", "FlashInfer-Bench": "flashinfer-bench"}

DEFAULT_GPUS = ("B200",)  # Assumed for a kernel or a collection that lists no GPUs.
PUBLIC_MODE = "release"

KernelName = Annotated[str, Field(min_length=1, max_length=200)]


def collections_of(tags: Iterable[str]) -> list[str]:
    """The names of the collections that a kernel with these tags belongs to."""
    return list(dict.fromkeys(COLLECTION_OF_TAG[tag] for tag in tags if tag in COLLECTION_OF_TAG))


class KernelSummary(Input):
    """One item of /kernels."""

    id: Natural
    name: KernelName
    title: Text | None = None
    gpu_types: list[Name] | None = None
    tags: list[Text] | None = None
    submission_count: Natural | None = None

    @property
    def collections(self) -> list[str]:
        return collections_of(self.tags or ())

    @property
    def collection(self) -> str | None:
        return next(iter(self.collections), None)


class KernelAxis(Input):
    type: Literal["var", "const", "expr"]
    value: Integer | None = None
    expression: Text | None = None


class KernelArgument(Input):
    shape: list[Text | Natural] | None = None
    dtype: Text


class Workload(Input):
    """One case. It scores 1 at `sol_ms`, its speed-of-light (lowest possible) bound, and 0.5 at `baseline_latency_ms`.

    The API's field `baseline_latency_ms` on the kernel itself is different: it is the geometric mean of the bounds.
    """

    axes: dict[Text, Integer]
    uuid: Text | None = None
    baseline_latency_ms: Measure | None = None
    sol_ms: Measure | None = None


class Kernel(KernelSummary):
    """The reply of /kernels/{id}. Its `baseline`, NVIDIA's source code, is never read."""

    description: Text | None = None
    op_type: Text | None = None
    reference: Text | None = None
    axes: dict[Text, KernelAxis]
    inputs: dict[Text, KernelArgument]
    outputs: dict[Text, KernelArgument]
    latency_unit: Literal["ms"] | None = None
    sol_is_dummy: bool | None = None
    workloads: list[Workload]


class Collection(Input):
    """One item of /collections; /collections/{id} adds `kernel_ids`."""

    id: Natural
    name: Name
    title: Text | None = None
    gpu_types: list[Name] | None = None
    kernel_count: Natural | None = None
    kernel_ids: list[Natural] | None = None


class CaseResult(Input):
    """One timed case of a submission; a failed case has no latency."""

    workload_axes: dict[Text, Integer]
    latency_ms: Measure | None = None
    baseline_latency_ms: Measure | None = None
    sol_score: Measure | None = None


class Submission(Input):
    """One row of /submissions. A result copied from the KernelIndex site has no `user_id` and no `kernel_id`."""

    id: Natural
    type: Name = "kernel"
    user_id: Natural | None = None
    username: Text
    kernel_id: Natural | None = None
    kernel_name: Text200 | None = None
    collection_submission_id: Natural | None = None
    submission_mode: Name | None = None
    status: Name
    is_correct: bool | None = None
    sol_score: Measure | None = None
    latency_ms: Measure | None = None
    avg_speedup: Measure | None = None
    fast_1_count: Natural | None = None
    fast_1_total: Natural | None = None
    gpu_type: Text100 | None = None
    worker_id: Text | None = None
    evaluation_stack_version: Text100 | None = None
    is_disqualified: bool | None = None
    disqualification_reason: Text | None = None
    disqualification_source: Text | None = None
    disqualified_at: Moment | None = None
    submitted_at: Moment | None = None
    finished_at: Moment | None = None
    benchmark_results: list[CaseResult] | None = None

    @model_validator(mode="after")
    def _is_placed(self) -> Self:
        if self.submitted_at is None and self.finished_at is None:
            raise ValueError("it has neither finished_at nor submitted_at")
        if self.kernel_id is None and not self.kernel_name and self.type == "kernel":
            raise ValueError("it has neither kernel_id nor kernel_name")
        return self

    @property
    def is_private(self) -> bool:
        return self.submission_mode != PUBLIC_MODE

    @property
    def listed_at(self) -> datetime:
        """The time by which /submissions orders its rows."""
        moment = self.submitted_at or self.finished_at
        assert moment is not None
        return moment


def is_private_row(raw: object) -> bool:
    """Like `Submission.is_private`, but for raw JSON, so that a private row stays private if it fails validation."""
    if not isinstance(raw, dict):
        return False
    if "submission_mode" in raw:
        return bool(raw["submission_mode"] != PUBLIC_MODE)
    return "status" in raw and not {"username", "user_id", "submitted_at"}.isdisjoint(raw)


class BoardRow(Input):
    """The fields of a ranked user that kernel boards and collection boards have in common."""

    rank: Natural
    user_id: Natural
    username: Text
    sol_score: Measure
    submission_id: Natural | None = None
    avg_speedup: Measure | None = None
    fast_1_count: Natural | None = None
    fast_1_total: Natural | None = None
    submitted_at: Moment | None = None


class KernelBoardRow(BoardRow):
    latency_ms: Measure


class CollectionBoardRow(BoardRow):
    solved_count: Natural | None = None
    solved_total: Natural | None = None


class Metrics(Input):
    sol_score: Measure | None = None
    latency_ms: Measure | None = None
    avg_speedup: Measure | None = None
    fast_1_count: Natural | None = None
    fast_1_total: Natural | None = None


class ReferenceRow(Metrics):
    """An unranked row that a board shows for comparison, such as the speed-of-light bound or the baseline."""

    username: Text


class KernelBoardHead(Input):
    kernel_id: Natural
    kernel_name: KernelName | None = None
    gpu_type: Name
    evaluation_stack_version: Name | None = None
    latency_unit: Literal["ms"] | None = None


class CollectionBoardHead(Input):
    collection_id: Natural
    collection_name: Name
    gpu_type: Name
    evaluation_stack_version: Name | None = None
