"""Check the digests (hashes) and cross-references of manifests, the JSON documents that describe a benchmark result.

Hashing here uses only the RFC 8785 library, so that it is independent of the faster code that made the digests.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import rfc8785
from duckdb import DuckDBPyConnection
from pydantic import ValidationError

from schemas.manifests import MANIFEST_MODELS
from schemas.validation import explain
from warehouse.cursors import stream_rows

# The digests of the manifests that we built ourselves. Manifests from a republisher such as KernelIndex are checked
# less strictly: they may use parts of the format that our models lack, or refer to manifests that we never saw.
_OWN = """
with own as (
    select unnest([operation_digest, workload_digest]) as digest from facts.definitions where kernel_id is not null
    union
    select unnest([implementation_digest, protocol_digest, environment_digest, run_digest])
    from facts.runs semi join (from facts.submissions where stated_run_digest is null) using (content_id)
)"""

_BODIES = f"""{_OWN},
republished as (
    select unnest([operation_digest, workload_digest]) as digest from facts.definitions where kernel_id is null
    union
    select unnest([protocol_digest, environment_digest]) from facts.republished_claims
)
select digest, kind, body, canonical, own.digest is not null as is_own, republished.digest is not null as is_republished
from manifests left join own using (digest) left join republished using (digest)
"""

# This query and the next return a row for each fault: what is at fault, and what is wrong with it.
BAD_REFERENCES = f"""{_OWN},
links (kind, path, target_kind, may_be_unseen) as (
    values
        ('WorkloadSuite', '$.spec.operationSpecDigest', 'OperationSpec', false),
        ('ImplementationRevision', '$.spec.operation.specDigest', 'OperationSpec', true),
        ('BenchmarkRun', '$.spec.implementationDigest', 'ImplementationRevision', true),
        ('BenchmarkRun', '$.spec.workloadDigest', 'WorkloadSuite', true),
        ('BenchmarkRun', '$.spec.protocolDigest', 'BenchmarkProtocol', false),
        ('BenchmarkRun', '$.spec.environmentDigest', 'ExecutionEnvironment', false)
),
named as (
    select digest, target_kind, canonical ->> path as target, may_be_unseen and own.digest is null as is_optional
    from facts.manifests inner join links using (kind) left join own using (digest)
)
select named.digest, concat('it refers to ', target, ', which is not a known ', target_kind)
from named left join facts.manifests as found on named.target = found.digest
where found.kind is distinct from target_kind and not (is_optional and found.digest is null)
order by all
"""

BAD_SUBMISSION_DIGESTS = """
with runs as (
    select digest as run_digest, canonical ->> [
        '$.spec.sourceNative.externalId', '$.spec.implementationDigest', '$.spec.workloadDigest',
        '$.spec.protocolDigest', '$.spec.environmentDigest'
    ] as stated
    from facts.manifests where kind = 'BenchmarkRun'
),
suites as (
    select digest as workload_digest, canonical ->> '$.spec.operationSpecDigest' as operation
    from facts.manifests where kind = 'WorkloadSuite'
),
judged as (
    select submission_id, case
        when run_digest is null then if(
            has_result(type, status, is_correct, latency_ms) and definition in (select definition from definitions),
            'it has a result and a definition, but no run digest', null)
        when stated is null then 'its run ' || run_digest || ' is not a known BenchmarkRun'
        when stated is distinct from
            [submission_id::text, implementation_digest, workload_digest, protocol_digest, environment_digest]
            then 'its id and digests are not those in its run ' || run_digest
        when operation is distinct from operation_digest then 'its operation digest is not the one in its suite'
    end as fault
    from submissions left join runs using (run_digest) left join suites using (workload_digest)
)
select 'submission ' || submission_id, fault from judged where fault is not null order by submission_id
"""

_COMPARISON_KEYS = """
select min(submission_id), count(*), comparison_key, operation_digest, workload_digest, protocol_digest,
    environment_digest, canonical
from submissions
inner join (select digest as workload_digest, canonical from facts.manifests) using (workload_digest)
group by all
order by all
"""


def check_bodies(connection: DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    for row in stream_rows(connection, _BODIES):
        digest, kind, body, canonical, is_own, is_republished = row.values()
        try:
            manifest = json.loads(body)
            hashed = rfc8785.dumps({part: manifest[part] for part in ("apiVersion", "kind", "spec")})
        except (ValueError, LookupError, TypeError) as error:
            yield digest, f"its body is not a manifest with a canonical form: {error!r}"
            continue
        if _digest(hashed) != digest:
            yield digest, f"its body recomputes to {_digest(hashed)}"
        elif (kind, canonical) != (manifest["kind"], hashed.decode()):
            yield digest, "its kind or canonical text is not that of its body"
        elif is_own:
            if is_republished:  # The metadata is not hashed, and may be the republisher's.
                manifest["metadata"] = {"name": "shared"}
            try:
                MANIFEST_MODELS[kind].model_validate(manifest)
            except ValidationError as error:
                yield digest, f"it is not a valid {kind}: {explain(error)}"


def check_comparison_keys(connection: DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    for first, count, key, *digests, suite in connection.execute(_COMPARISON_KEYS).fetchall():
        parts: dict[str, Any] = dict(zip(("operation", "workload", "protocol", "environment"), digests, strict=True))
        try:
            parts["correctness"] = _digest(rfc8785.dumps({"correctness": json.loads(suite)["spec"]["correctness"]}))
        except (ValueError, LookupError, TypeError):
            continue  # The suite is damaged, which `check_bodies` reports.
        if key != (expected := _digest(rfc8785.dumps(parts | {"v": 1, "metric": "latency:mean:ns"}))):
            others = f" and {count - 1} more" if count > 1 else ""
            yield f"submission {first}{others}", f"the comparison key {key} recomputes to {expected}"


def _digest(canonical: bytes) -> str:
    return "sha256:" + hashlib.sha256(canonical).hexdigest()
