"""Build the four manifests (JSON descriptions) of a benchmark run: protocol, environment, implementation and run.

The strings here are part of the manifest format. Changing a string under `spec` changes the manifest's digest (hash).
Runs and implementations get their unhashed `metadata` from the `manifests` view, which knows users' current names.
"""

import math
from functools import cache

from pipeline.normalize.definition_manifests import kebab, valid_manifest
from schemas.manifests import API_VERSION, BenchmarkProtocol, ExecutionEnvironment, ImplementationBody, RunBody
from schemas.records import Json

_ARCHITECTURES = {"B200": "sm_100", "GB200": "sm_100", "H100": "sm_90", "H200": "sm_90", "A100": "sm_80"}
_METRICS = ("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")
_COMPARABILITY = (
    "Suite-mean latency and SOL-Score as published by the SOL-ExecBench leaderboard. "
    "Comparable only within one definition, GPU type, and evaluation stack version."
)


def protocol_manifest(stack: str) -> Json:
    metadata = {"name": kebab(f"sol-execbench-leaderboard-{stack}"), "title": f"SOL-ExecBench evaluation stack {stack}"}
    spec = {
        "harness": {"name": "SOL-ExecBench evaluation stack", "version": stack},
        "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
        "correctness": {"reference": "definition reference implementation", "comparator": "sol_execbench_eval"},
        "comparability": {"family": "sol_execbench_leaderboard", "notes": _COMPARABILITY},
    }
    return valid_manifest(BenchmarkProtocol, metadata, spec)


def environment_manifest(gpu: str, stack: str) -> Json:
    product, architecture = _hardware(gpu)
    metadata = {"name": kebab(f"sol-execbench-{gpu}-{stack}"), "title": f"SOL-ExecBench {product}, stack {stack}"[:200]}
    spec = {
        "hardware": {"vendor": "nvidia", "product": product, "architecture": architecture},
        "software": {"libraries": {"evaluation_stack": stack}},
    }
    return valid_manifest(ExecutionEnvironment, metadata, spec)


def implementation_manifest(row: Json, suite: Json) -> Json:
    """`row` is a submission. `suite` has its kernel's data types and the digest of the kernel's operation."""
    spec = _shared_by_implementations(row["gpu"], suite["operation_digest"], tuple(suite["dtypes"]))
    revision = {"projectRevision": {"version": f"submission-{row['submission_id']}"}}
    return {"apiVersion": API_VERSION, "kind": "ImplementationRevision", "spec": spec | revision}


@cache
def _shared_by_implementations(gpu: str, operation_digest: str, dtypes: tuple[str, ...]) -> Json:
    """Implementations for one definition and GPU differ only in the submission's id, so the rest is validated once."""
    product, architecture = _hardware(gpu)
    spec = {
        "projectRevision": {"version": "submission-0"},
        "operation": {"specDigest": operation_digest},
        "callable": {"language": "unknown"},
        "support": {"hardwareArchitectures": [architecture], "productsTested": [product], "dtypes": list(dtypes)},
        "licensing": {},
    }
    ImplementationBody.model_validate(spec)
    return spec


def run_manifest(row: Json, digests: Json) -> Json:
    spec = {
        "implementationDigest": digests["implementation_digest"],
        "workloadDigest": digests["workload_digest"],
        "protocolDigest": digests["protocol_digest"],
        "environmentDigest": digests["environment_digest"],
        "status": "passed",
        "timing": {"primaryStatistic": "mean", "latencyNs": {"mean": math.floor(row["latency_ms"] * 1e6 + 0.5)}},
        "observedAt": row["observed_at"].isoformat(timespec="milliseconds") + "Z",
        "sourceNative": {
            "source": "sol-execbench",
            "benchmark": row["definition"],
            "externalId": str(row["submission_id"]),
            "metrics": {name: row[name] for name in _METRICS if row[name] is not None},
        },
    }
    RunBody.model_validate(spec)
    return {"apiVersion": API_VERSION, "kind": "BenchmarkRun", "spec": spec}


def _hardware(gpu: str) -> tuple[str, str]:
    if gpu in _ARCHITECTURES:
        return f"NVIDIA {gpu}", _ARCHITECTURES[gpu]
    return gpu.replace("_", " "), "unknown"
