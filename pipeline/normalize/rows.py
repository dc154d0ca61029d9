"""Convert parsed records into rows of the warehouse's base tables, in the schema `facts`."""

import hashlib
from functools import lru_cache

import orjson

from pipeline.normalize.definition_manifests import definition_manifests
from schemas.api import Kernel, Submission, collections_of
from schemas.canonical import digest_bytes, hashed_part, manifest_digest
from schemas.logs import LogRecord
from schemas.records import CollectionBoard, Json, KernelBoard, RepublishedDefinition, RepublishedRun

UNKNOWN = "unknown"


def content_id(value: object) -> int:
    """A 64-bit hash that identifies a value in the fact tables.

    Outside the warehouse, these ids are saved only in schedule.json, to remember which submissions' per-case results
    were requested. So if this hash changes, the only cost is that the next job requests those results again.
    """
    return int.from_bytes(hashlib.sha256(orjson.dumps(value)).digest()[:8], signed=True)


def submission_row(row: Submission, stated_run_digest: str | None = None) -> Json:
    """The row for facts.submissions. It leaves out the user's name, so that a rename is not a new version."""
    return {
        "submission_id": row.id,
        "type": row.type,
        "user_id": row.user_id,
        "kernel_id": row.kernel_id,
        "kernel_name": row.kernel_name or None,
        "collection_submission_id": row.collection_submission_id,
        "is_private": row.is_private,
        "status": row.status,
        "is_correct": row.is_correct,
        "sol_score": row.sol_score,
        "latency_ms": row.latency_ms,
        "avg_speedup": row.avg_speedup,
        "fast_1_count": row.fast_1_count,
        "fast_1_total": row.fast_1_total,
        "gpu": row.gpu_type or UNKNOWN,
        "worker": row.worker_id or None,
        "stack_version": row.evaluation_stack_version or UNKNOWN,
        "is_disqualified": row.is_disqualified or False,
        "disqualification_reason": row.disqualification_reason,
        "disqualification_source": row.disqualification_source,
        "disqualified_at": row.disqualified_at,
        "submitted_at": row.submitted_at,
        "finished_at": row.finished_at,
        "stated_run_digest": stated_run_digest,
    }


def submission_content_id(row: Submission) -> int:
    return content_id(submission_row(row))


def case_result_rows(row: Submission) -> list[Json]:
    return [
        {
            "submission_id": row.id,
            "position": position,
            "axes": _json(result.workload_axes),
            "latency_ms": result.latency_ms or None,  # A latency of 0 stands for a failed case.
            "baseline_ms": result.baseline_latency_ms or None,
            "sol_score": result.sol_score,
            "submission_latency_ms": row.latency_ms,
        }
        for position, result in enumerate(row.benchmark_results or ())
    ]


def board_subject(scope: str, scope_id: int, gpu: str | None, stack: str | None) -> str:
    return f"{scope} {scope_id}, {gpu}, {stack}"


def gpu_stack_of(board_subject: str) -> tuple[str, str]:
    _, gpu, stack = board_subject.split(", ", 2)
    return gpu, stack


def absent_subjects(log_record: LogRecord) -> list[str]:
    scopes = {"kernel": log_record.absent_boards, "collection": log_record.absent_collection_boards}
    return [board_subject(scope, *board) for scope, boards in scopes.items() for board in boards]


def board_rows(board: KernelBoard | CollectionBoard) -> tuple[int, Json, list[Json], list[Json]]:
    """The board's content id, its own row, its users' rows, and the rows of no user, such as the baseline."""
    head: Json
    if isinstance(board, KernelBoard):
        head = {"scope": "kernel", "scope_id": board.head.kernel_id, "name": board.head.kernel_name}
    else:
        head = {"scope": "collection", "scope_id": board.head.collection_id, "name": board.head.collection_name}
    best: dict[int, Json] = {}  # A user who is listed twice keeps the better rank.
    for row in sorted(board.rows, key=lambda row: row.rank):
        best.setdefault(row.user_id, row.model_dump())
    entrants = list(best.values())
    ranks = [entrant.pop("rank") for entrant in entrants]
    for entrant in entrants:
        # This id may belong to a submission for a whole collection. The new name keeps it from joining submission_id.
        entrant["board_submission_id"] = entrant.pop("submission_id")
    head |= {
        "gpu": board.head.gpu_type,
        "stack_version": board.head.evaluation_stack_version or UNKNOWN,
        "row_count": len(best),
        "unread_users": board.unread_users if isinstance(board, KernelBoard) else [],
        "ranks": ranks,
    }
    references = [row.model_dump(exclude={"username"}) | {"name": row.username} for row in board.references]
    return content_id([head, entrants, references]), head, entrants, references


@lru_cache(maxsize=4096)  # The reply of /kernels changes with every submission, but these arguments rarely do.
def kernel_content(kernel_id: int, name: str, *tags: str) -> tuple[int, dict[str, list[Json]]]:
    tables: dict[str, list[Json]] = {
        "kernels": [{"kernel_id": kernel_id, "name": name, "collections": collections_of(tags)}]
    }
    return content_id(tables), tables


def definition_rows(record: Kernel | RepublishedDefinition) -> tuple[int, Json, list[Json]]:
    """The definition's content id, row and two manifests. Raises ValidationError if a manifest would be invalid."""
    if isinstance(record, Kernel):
        operation, suite = definition_manifests(record)
        own: Json = {
            "kernel_id": record.id,
            "description": record.description,
            "collections": record.collections,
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
    row = own | {
        "name": record.name,
        "tags": record.tags or [],
        "family": operation["spec"]["family"],
        "dtypes": sorted({(argument.get("tensor") or argument["scalar"])["dtype"] for argument in inputs}),
        "correctness": _json(suite["spec"]["correctness"]),
        "operation_digest": manifests[0]["digest"],
        "operation_metadata": manifests[0]["metadata"],
        "workload_digest": manifests[1]["digest"],
        "workload_metadata": manifests[1]["metadata"],
    }
    return content_id({"definitions": [row]}), row, manifests


def claim_row(record: RepublishedRun) -> Json:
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
