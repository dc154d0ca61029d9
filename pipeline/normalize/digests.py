"""Give manifests and digests to every submission whose definition is known and that has none yet."""

from functools import cache, partial

import orjson
from duckdb import DuckDBPyConnection

from pipeline.normalize import run_manifests
from pipeline.normalize.rows import manifest_row
from schemas.canonical import canonical_template, comparison_key
from schemas.manifests import ImplementationBody, RunBody
from schemas.records import Json
from warehouse import hashing
from warehouse.hashing import RunGroup, Signature, StatedRun
from warehouse.loading import Staging


def add_republished_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    signatures = hashing.signatures(connection)
    for stated in hashing.stated_runs(connection):
        _complete(stated, signatures[stated.workload_digest], staging)
    staging.load_into(connection)


def add_listed_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    signatures = hashing.signatures(connection)
    for group in hashing.find_unhashed(connection):
        _stage_templates(group, signatures[group.workload_digest], staging)
    hashing.hash_runs(connection, staging)


def _complete(row: StatedRun, signature: Signature, staging: Staging) -> None:
    """A run page names its implementation without showing it, and cuts its key short. The definition supplies both."""
    version = f"submission-{row.submission_id}"
    rebuilt = run_manifests.implementation_manifest(row.gpu, signature.operation_digest, signature.dtypes, version)
    implementation = manifest_row(rebuilt, row.submission_id)
    if implementation["digest"] == row.implementation_digest:
        staging.add_once("manifests", row.implementation_digest, [implementation])
    staging.add("runs", row._asdict() | _shared_digests(signature, row.protocol_digest, row.environment_digest))


def _stage_templates(group: RunGroup, signature: Signature, staging: Staging) -> None:
    setting = _setting(group.gpu, group.stack_version)
    for manifest in setting:
        staging.add_once("manifests", manifest["digest"], [manifest])
    protocol, environment = (manifest["digest"] for manifest in setting)
    implementation = partial(
        run_manifests.implementation_manifest, group.gpu, signature.operation_digest, signature.dtypes
    )
    run = partial(run_manifests.run_manifest, group.definition, signature.workload_digest, protocol, environment)
    # What fills the holes was validated as input, so a sample checks every run of the group.
    ImplementationBody.model_validate(implementation(version="")["spec"])
    sample = run(implementation=protocol, external_id="", latency_ns=0, observed_at="2026-01-01T00:00:00Z", metrics={})
    RunBody.model_validate(sample["spec"])
    templates = {
        "implementation": canonical_template(implementation, hashing.IMPLEMENTATION_HOLES),
        "run": canonical_template(run, hashing.RUN_HOLES),
    }
    staging.add(
        "hashing.run_templates", group._asdict() | _shared_digests(signature, protocol, environment) | templates
    )


@cache
def _setting(gpu: str, stack: str) -> tuple[Json, Json]:
    protocol, environment = run_manifests.protocol_manifest(stack), run_manifests.environment_manifest(gpu, stack)
    return manifest_row(protocol), manifest_row(environment)


def _shared_digests(signature: Signature, protocol: str, environment: str) -> Json:
    key = comparison_key(
        operation=signature.operation_digest,
        workload=signature.workload_digest,
        protocol=protocol,
        environment=environment,
        correctness=orjson.loads(signature.correctness),
    )
    return {
        "operation_digest": signature.operation_digest,
        "protocol_digest": protocol,
        "environment_digest": environment,
        "comparison_key": key,
    }
