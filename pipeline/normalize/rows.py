"""Records as rows of the fact tables."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from operator import itemgetter

import orjson

from pipeline.normalize.definition_manifests import definition_manifests
from schemas.api import Kernel, Submission
from schemas.canonical import digest_bytes, hashed_part, manifest_digest
from schemas.records import CollectionBoard, Json, KernelBoard, RepublishedDefinition, RepublishedRun

UNKNOWN = "unknown"

_COPIED_FIELDS = (
    *("type", "user_id", "kernel_id", "collection_submission_id", "status", "is_correct"),
    *("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total"),
    *("disqualification_reason", "disqualification_source", "disqualified_at", "submitted_at", "finished_at"),
)
_TIDIED_COLUMNS = ("kernel_name", "mode", "gpu", "stack_version", "worker", "is_disqualified")
SUBMISSION_COLUMNS = ("submission_id", *_COPIED_FIELDS, *_TIDIED_COLUMNS, "stated_run_digest")
_get_copied_fields = itemgetter("id", *_COPIED_FIELDS)


def content_id(values: Sequence[object]) -> int:
    """A 64-bit hash. Changing what a caller passes would make every unchanged row look new."""
    text = orjson.dumps(values)
    # Ids must outlast upgrades, and orjson's spelling of tiny floats has changed. The standard library's has not.
    if b"e-" in text or b"0.0000" in text:
        text = json.dumps(values, separators=(",", ":"), ensure_ascii=False, default=datetime.isoformat).encode()
    return int.from_bytes(hashlib.sha256(text).digest()[:8], signed=True)


def submission_values(row: Submission, stated_run_digest: str | None = None) -> tuple[object, ...]:
    """Everything but the user's name, in the order of SUBMISSION_COLUMNS."""
    fields = vars(row)
    return (
        *_get_copied_fields(fields),
        fields["kernel_name"] or None,
        fields["submission_mode"],
        fields["gpu_type"] or UNKNOWN,
        fields["evaluation_stack_version"] or UNKNOWN,
        fields["worker_id"] or None,
        fields["is_disqualified"] or False,
        stated_run_digest,
    )


def case_result_rows(row: Submission) -> list[Json]:
    return [
        {
            "submission_id": row.id,
            "position": position,
            "axes": _json(result.workload_axes),
            "latency_ms": result.latency_ms or None,  # No kernel takes no time: 0 stands for a failed case.
            "baseline_ms": result.baseline_latency_ms or None,
            "sol_score": result.sol_score,
            "submission_latency_ms": row.latency_ms,
        }
        for position, result in enumerate(row.benchmark_results or ())
    ]


def board_rows(board: KernelBoard | CollectionBoard) -> tuple[Json, list[Json]]:
    """The board itself, and one row per user: should a user be listed twice, the better place."""
    if isinstance(board, KernelBoard):
        head = {"scope": "kernel", "scope_id": board.head.kernel_id, "name": board.head.kernel_name}
    else:
        head = {"scope": "collection", "scope_id": board.head.collection_id, "name": board.head.collection_name}
    best: dict[int, Json] = {}
    for fields in sorted(map(vars, board.rows), key=itemgetter("rank")):
        columns = best.setdefault(fields["user_id"], fields.copy())
        columns.pop("submission_id", None)  # It may be a parent's id, so nothing can be joined by it.
    return head | {
        "gpu": board.head.gpu_type,
        "stack_version": board.head.evaluation_stack_version or UNKNOWN,
        "row_count": len(best),
        "unread_users": board.unread_users if isinstance(board, KernelBoard) else [],
    }, list(best.values())


def definition_rows(record: Kernel | RepublishedDefinition) -> tuple[Json, list[Json]]:
    """The definition and its two manifests. Raises ValidationError if a kernel cannot have manifests."""
    if isinstance(record, Kernel):
        operation, suite = definition_manifests(record)
        own: Json = {
            "kernel_id": record.id,
            "description": record.description,
            "collection": record.collection,
            "gpus": record.gpu_types,
            "is_dummy_bound": bool(record.sol_is_dummy),
            "cases": [
                {"axes": _json(case.axes), "baseline_ms": case.baseline_latency_ms, "sol_ms": case.sol_ms}
                for case in record.workloads
            ],
        }
    else:
        operation, suite = record.operation, record.suite
        own = {
            "description": operation["metadata"].get("description"),
            "cases": [
                {"axes": _json(case["axes"]), "baseline_ms": None, "sol_ms": None} for case in suite["spec"]["cases"]
            ],
        }
    inputs, manifests = operation["spec"]["inputs"], [manifest_row(operation), manifest_row(suite)]
    return own | {
        "name": record.name,
        "tags": record.tags or [],
        "family": operation["spec"]["family"],
        "dtypes": sorted({(argument.get("tensor") or argument["scalar"])["dtype"] for argument in inputs}),
        "correctness": _json(suite["spec"]["correctness"]),
        "operation_digest": manifests[0]["digest"],
        "operation_metadata": manifests[0]["metadata"],
        "workload_digest": manifests[1]["digest"],
        "workload_metadata": manifests[1]["metadata"],
    }, manifests


def statement_row(record: RepublishedRun) -> Json:
    spec = record.run["spec"]
    return {
        "submission_id": record.submission.id,
        "run_digest": manifest_digest(record.run),
        "implementation_digest": spec["implementationDigest"],
        "workload_digest": spec["workloadDigest"],
        "protocol_digest": spec["protocolDigest"],
        "environment_digest": spec["environmentDigest"],
        "comparison_key": record.comparison_key,
        "run_id": record.run_id,
        "rank": record.rank,
        "published_at": record.published_at,
    }


def manifest_row(manifest: Json, submission_id: int | None = None) -> Json:
    canonical = hashed_part(manifest)
    return {
        "digest": digest_bytes(canonical),
        "kind": manifest["kind"],
        "canonical": canonical.decode(),
        "submission_id": submission_id,
        "metadata": _json(manifest["metadata"]) if submission_id is None else None,
    }


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
