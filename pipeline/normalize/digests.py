"""Give manifests and digests to every submission whose definition is known and that has none yet."""

from functools import cache
from itertools import groupby
from operator import attrgetter

import orjson
from duckdb import DuckDBPyConnection

from pipeline.normalize.rows import manifest_row
from pipeline.normalize.run_manifests import (
    METRICS,
    environment_manifest,
    implementation_manifest,
    protocol_manifest,
    run_manifest,
)
from schemas.canonical import comparison_key
from schemas.manifests import ImplementationBody, Part, RunBody
from schemas.records import Json
from warehouse import unhashed
from warehouse.staging import Staging


def stage_listed_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    hasher = _Hasher(unhashed.signatures(connection), staging)
    # Versions of one submission may share a manifest; others never do.
    for _, versions in groupby(unhashed.listed_runs(connection), attrgetter("submission_id")):
        manifests = {row["digest"]: row for version in versions for row in hasher.hash_listed(version)}
        staging.extend("manifests", manifests.values())


def stage_republished_digests(connection: DuckDBPyConnection, staging: Staging) -> None:
    hasher = _Hasher(unhashed.signatures(connection), staging)
    for stated in unhashed.stated_runs(connection):
        hasher.complete_stated(stated)


class _Hasher:
    """Hashes what runs share only once."""

    def __init__(self, signatures: dict[str, unhashed.Signature], staging: Staging) -> None:
        self._signatures = signatures
        self._staging = staging
        self._checked: set[tuple[type[Part], str, str]] = set()
        self._setting = cache(self._hash_setting)
        self._key = cache(self._hash_key)

    def hash_listed(self, row: unhashed.ListedRun) -> tuple[Json, Json]:
        protocol, environment = self._setting(row.gpu, row.stack_version)
        implementation = self._implementation(row)
        digests = {
            "implementationDigest": implementation["digest"],
            "workloadDigest": row.workload_digest,
            "protocolDigest": protocol,
            "environmentDigest": environment,
        }
        metrics = {name: value for name in METRICS if (value := getattr(row, name)) is not None}
        manifest = run_manifest(row.submission_id, row.definition, row.observed_at, metrics, digests)
        self._check_first(RunBody, manifest, row)
        run = manifest_row(manifest, row.submission_id)
        self._add_run(row, implementation["digest"], protocol, environment, run["digest"])
        return implementation, run

    def complete_stated(self, row: unhashed.StatedRun) -> None:
        """A run page names its implementation without showing it; with the definition, it can be rebuilt."""
        implementation = self._implementation(row)
        if implementation["digest"] == row.implementation_digest:
            self._staging.add_once("manifests", row.implementation_digest, [implementation])
        self._add_run(row, row.implementation_digest, row.protocol_digest, row.environment_digest, row.run_digest)

    def _implementation(self, row: unhashed.ListedRun | unhashed.StatedRun) -> Json:
        signature = self._signatures[row.workload_digest]
        manifest = implementation_manifest(row.submission_id, row.gpu, signature.operation_digest, signature.dtypes)
        self._check_first(ImplementationBody, manifest, row)
        return manifest_row(manifest, row.submission_id)

    def _check_first(self, model: type[Part], manifest: Json, row: unhashed.ListedRun | unhashed.StatedRun) -> None:
        """The rest of a suite's runs on a GPU differ only in figures that were validated as input."""
        if (model, row.workload_digest, row.gpu) not in self._checked:
            model.model_validate(manifest["spec"])
            self._checked.add((model, row.workload_digest, row.gpu))

    def _add_run(
        self,
        row: unhashed.ListedRun | unhashed.StatedRun,
        implementation: str,
        protocol: str,
        environment: str,
        run: str,
    ) -> None:
        digests = {
            "content_id": row.content_id,
            "operation_digest": self._signatures[row.workload_digest].operation_digest,
            "workload_digest": row.workload_digest,
            "implementation_digest": implementation,
            "protocol_digest": protocol,
            "environment_digest": environment,
            "run_digest": run,
            "comparison_key": self._key(row.workload_digest, protocol, environment),
        }
        self._staging.add("runs", digests)

    def _hash_setting(self, gpu: str, stack: str) -> tuple[str, str]:
        protocol, environment = manifest_row(protocol_manifest(stack)), manifest_row(environment_manifest(gpu, stack))
        for manifest in (protocol, environment):
            self._staging.add_once("manifests", manifest["digest"], [manifest])
        return protocol["digest"], environment["digest"]

    def _hash_key(self, workload: str, protocol: str, environment: str) -> str:
        signature = self._signatures[workload]
        return comparison_key(
            operation=signature.operation_digest,
            workload=workload,
            protocol=protocol,
            environment=environment,
            correctness=orjson.loads(signature.correctness),
        )
