"""Give manifests and digests to every submission whose definition is known and that has none yet."""

import math
from functools import cache, partial

import orjson
from duckdb import DuckDBPyConnection

from pipeline.normalize import run_manifests
from pipeline.normalize.rows import manifest_row
from schemas.canonical import Template, canonical_json, comparison_key, digest_bytes
from schemas.manifests import ImplementationBody, RunBody
from schemas.records import Json
from warehouse import unhashed
from warehouse.staging import Staging
from warehouse.unhashed import METRICS, Signature


def stage_listed_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    signatures = unhashed.signatures(connection)

    @cache
    def group_of(workload: str, definition: str, gpu: str, stack: str) -> _Group:
        return _Group(signatures[workload], definition, gpu, stack, staging)

    # Only versions of one submission can share a manifest, and they come together.
    current, staged = None, set[str]()
    for row in unhashed.listed_runs(connection):
        if row.submission_id != current:
            current, staged = row.submission_id, set()
        group = group_of(row.workload_digest, row.definition, row.gpu, row.stack_version)
        implementation, run = group.manifests_of(row)
        for manifest in (implementation, run):
            if manifest["digest"] not in staged:
                staged.add(manifest["digest"])
                staging.add("manifests", manifest)
        own = {
            "content_id": row.content_id,
            "implementation_digest": implementation["digest"],
            "run_digest": run["digest"],
        }
        staging.add("runs", group.digests | own)


def stage_republished_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    """A run page names its implementation without showing it, and cuts its key short. The definition supplies both."""
    signatures = unhashed.signatures(connection)
    for row in unhashed.stated_runs(connection):
        signature = signatures[row.workload_digest]
        version = f"submission-{row.submission_id}"
        rebuilt = run_manifests.implementation_manifest(version, row.gpu, signature.operation_digest, signature.dtypes)
        implementation = manifest_row(rebuilt, row.submission_id)
        if implementation["digest"] == row.implementation_digest:
            staging.add_once("manifests", row.implementation_digest, [implementation])
        staging.add("runs", row._asdict() | _shared_digests(signature, row.protocol_digest, row.environment_digest))


class _Group:
    """What the runs of one suite, GPU and stack share, built and hashed once."""

    def __init__(self, signature: Signature, definition: str, gpu: str, stack: str, staging: Staging) -> None:
        protocol, environment = _setting(gpu, stack)
        for manifest in (protocol, environment):
            staging.add_once("manifests", manifest["digest"], [manifest])
        self.digests = _shared_digests(signature, protocol["digest"], environment["digest"])
        implementation = partial(
            run_manifests.implementation_manifest,
            gpu=gpu,
            operation_digest=signature.operation_digest,
            dtypes=signature.dtypes,
        )
        run = partial(
            run_manifests.run_manifest, definition, signature.workload_digest, protocol["digest"], environment["digest"]
        )
        self._implementation = Template(implementation, "version")
        self._run = Template(run, "implementation", "external_id", "latency_ns", "observed_at", "metrics")
        self._is_checked = False

    def manifests_of(self, row: unhashed.ListedRun) -> tuple[Json, Json]:
        submission_id = row.submission_id
        text = self._implementation.fill(version=f'"submission-{submission_id}"')
        implementation = _own_manifest("ImplementationRevision", text, submission_id)
        metrics = {name: value for name, value in zip(METRICS, row[-len(METRICS) :], strict=True) if value is not None}
        text = self._run.fill(
            implementation=f'"{implementation["digest"]}"',
            external_id=f'"{submission_id}"',
            latency_ns=math.floor(row.latency_ms * 1e6 + 0.5),
            observed_at=f'"{row.observed_at.isoformat(timespec="milliseconds")}Z"',
            metrics=canonical_json(metrics).decode(),
        )
        run = _own_manifest("BenchmarkRun", text, submission_id)
        if not self._is_checked:  # The rest differ only in figures that were validated as input.
            ImplementationBody.model_validate(orjson.loads(implementation["canonical"])["spec"])
            RunBody.model_validate(orjson.loads(run["canonical"])["spec"])
            self._is_checked = True
        return implementation, run


def _own_manifest(kind: str, canonical: str, submission_id: int) -> Json:
    digest = digest_bytes(canonical.encode())
    return {"digest": digest, "kind": kind, "canonical": canonical, "submission_id": submission_id}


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
        "workload_digest": signature.workload_digest,
        "protocol_digest": protocol,
        "environment_digest": environment,
        "comparison_key": key,
    }
