"""Finds the manifests of a submission or a digest.

A manifest is a JSON document that describes a run or a part of it, such as its protocol. Its format is that of
KernelIndex, a site that republishes the results. A digest is the hash of a manifest.
"""

import json
from collections.abc import Callable
from functools import partial

from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.references import COMPARISON_KEY, Reference
from pipeline.text.formatting import spell_ineligible
from schemas.errors import PipelineError

BOARD_ONLY = "this result is known only from a board, so it has no manifests"
# SQL for the reason why a submission has no manifests, such as a failed run, or null. Private and withdrawn submissions
# do have manifests, so the first argument, is_private, is always false.
WHY_NO_RESULT = "unrankable_reason(false, type, status, is_correct, latency_ms)"


def shared_spec(warehouse: Warehouse, digest: str | None) -> Row:
    """The spec of an operation, a workload suite, a protocol or an environment; empty if it is not known."""
    text = warehouse.value("select canonical from facts.manifests where submission_id is null and digest = ?", digest)
    return json.loads(text)["spec"] if text else {}


def manifest_json(warehouse: Warehouse, reference: Reference) -> str:
    """The manifests of a submission's run, protocol and environment, as KernelIndex's page for the run shows them.

    For a digest that belongs to no single submission, returns only the manifest with that digest.
    """
    body_of = partial(warehouse.value, "select body from manifests where digest = ?")
    if reference.entry:
        raise PipelineError(BOARD_ONLY)
    if reference.submission_id is None:
        if body := body_of(reference.digest):
            return str(body)
        if reference.kind == COMPARISON_KEY:
            raise PipelineError(f"{reference.digest} is a comparison key, which has no manifest")
        raise PipelineError(
            f"only a run page has named this {reference.kind}; `pipeline ingest` fetches its definition"
        )
    columns = f"*, {WHY_NO_RESULT} as why_no_result"
    [row] = warehouse.select("submissions", columns, submission_id=reference.submission_id)
    if not (run := body_of(run_digest_of(warehouse, reference, row))):
        remedy = ", and `pipeline ingest` fetches it" if row["definition"] and not row["why_no_result"] else ""
        raise PipelineError(why_no_manifests(row, row["why_no_result"]) + remedy)
    return run_page_json(run, body_of)


def run_page_json(run: str, body_of: Callable[[str], str | None]) -> str:
    spec = json.loads(run)["spec"]
    protocol, environment = body_of(spec["protocolDigest"]), body_of(spec["environmentDigest"])
    return f'{{"run": {run}, "protocol": {protocol}, "environment": {environment}}}'


def run_digest_of(warehouse: Warehouse, reference: Reference, submission: Row) -> str | None:
    """The digest of the run that the reference names. A digest may name an earlier version of the submission."""
    current: str | None = submission["run_digest"]
    if reference.kind == "BenchmarkRun":
        return reference.digest
    if reference.digest is None or (current and reference.digest == submission["implementation_digest"]):
        return current
    query = "select min(run_digest) from facts.runs where implementation_digest = ?"
    return warehouse.value(query, reference.digest) or current


def why_no_manifests(row: Row, why_no_result: str | None) -> str:
    if why_no_result:
        state = spell_ineligible(why_no_result)
        reason = f"only a completed, correct and timed run has them (status {row['status']}, {state})"
    elif row["definition"]:
        reason = "its definition is not loaded"
    else:
        reason = "it names no kernel"
    return f"submission {row['submission_id']} has no manifests: {reason}"
