"""The hashed parts of the four manifests behind a run. Every string here is part of the format: it moves digests.

The metadata of a run and of an implementation holds the user's current name, so the `manifests` view adds it.
"""

from collections.abc import Mapping, Sequence

from pipeline.normalize.definition_manifests import kebab
from schemas.manifests import API_VERSION, BenchmarkProtocol, ExecutionEnvironment
from schemas.records import Json

_ARCHITECTURES = {"B200": "sm_100", "GB200": "sm_100", "H100": "sm_90", "H200": "sm_90", "A100": "sm_80"}
_COMPARABILITY = (
    "Suite-mean latency and SOL-Score as published by the SOL-ExecBench leaderboard. "
    "Comparable only within one definition, GPU type, and evaluation stack version."
)


def protocol_manifest(stack: str) -> Json:
    manifest = {
        "apiVersion": API_VERSION,
        "kind": "BenchmarkProtocol",
        "metadata": {
            "name": kebab(f"sol-execbench-leaderboard-{stack}"),
            "title": f"SOL-ExecBench evaluation stack {stack}",
        },
        "spec": {
            "harness": {"name": "SOL-ExecBench evaluation stack", "version": stack},
            "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
            "correctness": {"reference": "definition reference implementation", "comparator": "sol_execbench_eval"},
            "comparability": {"family": "sol_execbench_leaderboard", "notes": _COMPARABILITY},
        },
    }
    BenchmarkProtocol.model_validate(manifest)
    return manifest


def environment_manifest(gpu: str, stack: str) -> Json:
    product, architecture = _hardware(gpu)
    manifest = {
        "apiVersion": API_VERSION,
        "kind": "ExecutionEnvironment",
        "metadata": {
            "name": kebab(f"sol-execbench-{gpu}-{stack}"),
            "title": f"SOL-ExecBench {product}, stack {stack}"[:200],
        },
        "spec": {
            "hardware": {"vendor": "nvidia", "product": product, "architecture": architecture},
            "software": {"libraries": {"evaluation_stack": stack}},
        },
    }
    ExecutionEnvironment.model_validate(manifest)
    return manifest


def implementation_manifest(gpu: str, operation_digest: str, dtypes: Sequence[str], version: str) -> Json:
    product, architecture = _hardware(gpu)
    return {
        "apiVersion": API_VERSION,
        "kind": "ImplementationRevision",
        "spec": {
            "projectRevision": {"version": version},
            "operation": {"specDigest": operation_digest},
            "callable": {"language": "unknown"},
            "support": {"hardwareArchitectures": [architecture], "productsTested": [product], "dtypes": dtypes},
            "licensing": {},
        },
    }


def run_manifest(
    definition: str,
    workload: str,
    protocol: str,
    environment: str,
    *,
    implementation: str,
    external_id: str,
    latency_ns: int,
    observed_at: str,
    metrics: Mapping[str, float],
) -> Json:
    """The first four arguments are shared by a group's runs."""
    return {
        "apiVersion": API_VERSION,
        "kind": "BenchmarkRun",
        "spec": {
            "implementationDigest": implementation,
            "workloadDigest": workload,
            "protocolDigest": protocol,
            "environmentDigest": environment,
            "status": "passed",
            "timing": {"primaryStatistic": "mean", "latencyNs": {"mean": latency_ns}},
            "observedAt": observed_at,
            "sourceNative": {
                "source": "sol-execbench",
                "benchmark": definition,
                "externalId": external_id,
                "metrics": metrics,
            },
        },
    }


def _hardware(gpu: str) -> tuple[str, str]:
    if gpu in _ARCHITECTURES:
        return f"NVIDIA {gpu}", _ARCHITECTURES[gpu]
    return gpu.replace("_", " "), "unknown"
