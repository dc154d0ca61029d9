"""Synthetic KernelIndex documents: run pages as text and HTML, run JSON and catalog exports.

Digests come straight from the RFC 8785 library, so that these builders check the project's own.
To describe a kernel that the API also serves, pass its two manifests as `SyntheticRun(operation=..., suite=...)`.
"""

import hashlib
import html
import json
import quopri
from dataclasses import dataclass, field

import rfc8785
import zstandard

SOURCE_ID = "source-sol"
CORRECTNESS = {
    "comparator": "sol_execbench_eval",
    "description": "Correctness must pass on every case in the SOL evaluation stack.",
}
_ARCHITECTURES = {"B200": "sm_100", "H100": "sm_90", "A100": "sm_80"}
_NOTES = (
    "Suite-mean latency and SOL-Score as published by the SOL-ExecBench leaderboard. "
    "Comparable only within one definition, GPU type, and evaluation stack version."
)


def sha256(value):
    return "sha256:" + hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def digest(manifest):
    return sha256({part: manifest[part] for part in ("apiVersion", "kind", "spec")})


def _manifest(kind, metadata, spec):
    return {"kind": kind, "spec": spec, "metadata": metadata, "apiVersion": "kernelindex.dev/v1alpha1"}


def operation_of(kernel):
    tensor = {"shape": ["batch", 128], "dtype": "bf16"}
    spec = {
        "family": kernel.replace("_", "-"),
        "axes": {
            "batch": {"role": "variable", "type": "integer"},
            "width": {"role": "constant", "type": "integer", "value": 128},
        },
        "inputs": [{"name": "x", "tensor": tensor}],
        "outputs": [{"name": "y", "tensor": tensor}],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }
    return _manifest("OperationSpec", {"name": kernel.replace("_", "-"), "title": kernel}, spec)


def suite_of(kernel, operation):
    spec = {
        "operationSpecDigest": digest(operation),
        # Hex ids that look like numbers occur in real suites.
        "cases": [
            {"externalId": "123456789012", "axes": {"batch": 1}},
            {"externalId": "1234567890e1", "axes": {"batch": 64}},
        ],
        "correctness": dict(CORRECTNESS),
        "aggregation": {"metric": "latency", "statistic": "mean"},
    }
    metadata = {"name": kernel.replace("_", "-") + "-suite", "title": f"SOL workload suite: {kernel}"}
    return _manifest("WorkloadSuite", metadata, spec)


@dataclass
class SyntheticRun:
    """One result. Its manifests may be edited before a document is built: the stated digests then follow."""

    submission_id: int = 101
    username: str = "synthetic-01"
    kernel: str = "001_synthetic_norm"
    latency_ms: float = 1.250001
    sol_score: float = 0.612345
    avg_speedup: float = 1.5
    fast_1_count: int = 1
    fast_1_total: int = 2
    gpu: str = "B200"
    stack: str = "v1.1"
    worker: str | None = "synthetic-worker"
    observed_at: str = "2026-08-01T10:20:30.400Z"
    published_at: str = "2026-08-15T02:00:00.000Z"
    rank: int = 3
    retracted_at: str | None = None
    retraction_reason: str | None = None
    source: str = "sol-execbench"
    tags: list = field(default_factory=lambda: ["synthetic"])
    operation: dict | None = None
    suite: dict | None = None

    def __post_init__(self):
        self.id = f"{self.submission_id:08x}-0000-7000-8000-000000000000"
        self.name = f"{'sol' if self.source == 'sol-execbench' else self.source}-submission-{self.submission_id}"
        self.operation = self.operation or operation_of(self.kernel)
        self.suite = self.suite or suite_of(self.kernel, self.operation)
        self.implementation = self._implementation()
        self.protocol = self._protocol()
        self.environment = self._environment()
        self.run = self._run()

    @property
    def manifests(self):
        return {"run": self.run, "protocol": self.protocol, "environment": self.environment}

    @property
    def correctness_key(self):
        return sha256({"correctness": self.suite["spec"]["correctness"]})

    @property
    def comparison_key(self):
        parts = {"operation": self.operation, "workload": self.suite, **self.manifests}
        digests = {name: digest(manifest) for name, manifest in parts.items() if name != "run"}
        return sha256({"v": 1, **digests, "correctness": self.correctness_key, "metric": "latency:mean:ns"})

    def _implementation(self):
        arguments = [each.get("tensor") or each["scalar"] for each in self.operation["spec"]["inputs"]]
        spec = {
            "projectRevision": {"version": f"submission-{self.submission_id}"},
            "operation": {"specDigest": digest(self.operation)},
            "callable": {"language": "unknown"},
            "support": {
                "hardwareArchitectures": [_ARCHITECTURES[self.gpu]],
                "productsTested": [f"NVIDIA {self.gpu}"],
                "dtypes": sorted({argument["dtype"] for argument in arguments}),
            },
            "licensing": {},
        }
        title = f"{self.username} · {self.kernel}"[:200]
        metadata = {"name": self.name, "title": title, "authors": [{"name": self.username[:200]}]}
        return _manifest("ImplementationRevision", metadata, spec)

    def _protocol(self):
        spec = {
            "harness": {"name": "SOL-ExecBench evaluation stack", "version": self.stack},
            "correctness": {"reference": "definition reference implementation", "comparator": "sol_execbench_eval"},
            "measurement": {"timer": "harness_reported", "primaryStatistic": "mean"},
            "comparability": {"notes": _NOTES, "family": "sol_execbench_leaderboard"},
        }
        name = f"sol-execbench-leaderboard-{self.stack}".replace(".", "-")
        title = f"SOL-ExecBench evaluation stack {self.stack}"
        return _manifest("BenchmarkProtocol", {"name": name, "title": title}, spec)

    def _environment(self):
        spec = {
            "hardware": {"vendor": "nvidia", "product": f"NVIDIA {self.gpu}", "architecture": _ARCHITECTURES[self.gpu]},
            "software": {"libraries": {"evaluation_stack": self.stack}},
        }
        name = f"sol-execbench-{self.gpu}-{self.stack}".replace(".", "-").lower()
        title = f"SOL-ExecBench NVIDIA {self.gpu}, stack {self.stack}"
        return _manifest("ExecutionEnvironment", {"name": name, "title": title}, spec)

    def _run(self):
        metrics = ("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")
        spec = {
            "status": "passed",
            "timing": {"latencyNs": {"mean": int(self.latency_ms * 1e6 + 0.5)}, "primaryStatistic": "mean"},
            "observedAt": self.observed_at,
            "sourceNative": {
                "source": self.source,
                "metrics": {name: getattr(self, name) for name in metrics if getattr(self, name) is not None},
                "benchmark": self.kernel,
                "externalId": str(self.submission_id),
            },
            "protocolDigest": digest(self.protocol),
            "workloadDigest": digest(self.suite),
            "environmentDigest": digest(self.environment),
            "implementationDigest": digest(self.implementation),
        }
        metadata = {"name": self.name, "title": f"{self.username} · {self.kernel} · {self.gpu}"[:200]}
        return _manifest("BenchmarkRun", metadata | ({"labels": {"worker": self.worker}} if self.worker else {}), spec)


def _header(run):
    """Paragraphs, and pairs of a label and a value."""
    reason = run.retraction_reason
    retraction = f"Retracted {str(run.retracted_at)[:10]}: {json.dumps(reason) if isinstance(reason, dict) else reason}"
    return [
        *([retraction] if run.retracted_at else []),
        "Primary measurement",
        f"{run.latency_ms:.2f}msmean",
        f"Rank {run.rank} in its comparison group · source-native comparison · observed {run.observed_at[:10]}",
        "Identity",
        ("implementation", run.username),
        ("project", run.username),
        ("revision", f"submission-{run.submission_id}"),
        ("comparison key", run.comparison_key[:23] + "…"),
        ("source", "NVIDIA SOL-ExecBench"),
        ("external id", f"submission/{run.submission_id}"),
        digest(run.run)[:30] + "…",
        "Canonical manifest",
        "Show manifest",
    ]


def _title(run):
    return f"Run {run.id[:8]} · KernelIndex"


def _footer(run):
    return f"Published {run.published_at[:10]} · NVIDIA SOL-ExecBench"


def page_text(run, manifests=None):
    """`manifests` replaces the embedded JSON, while the header still describes `run`."""
    embedded = json.dumps(manifests or run.manifests, indent=2, ensure_ascii=False)
    return "\n\n".join([_title(run), *("".join(part) for part in _header(run)), embedded, _footer(run)])


def page_html(run, manifests=None):
    header = "".join(
        f"<p>{html.escape(part)}</p>"
        if isinstance(part, str)
        else f"<dl><dt>{part[0]}</dt><dd><span>{html.escape(part[1])}</span></dd></dl>"
        for part in _header(run)
    )
    embedded = html.escape(json.dumps(manifests or run.manifests, indent=2, ensure_ascii=False))
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{_title(run)}</title>'
        '<style>p { margin: 0 }</style><script>self.cache = {"run": "sha256:00000000"}</script></head>'
        f"<body><main>{header}<pre><code>{embedded}</code></pre></main><footer>{_footer(run)}"
        f'<a\nhref="/api/v1/runs/{run.id}">JSON</a></footer></body></html>'
    )


def page_mhtml(run, manifests=None):
    body = quopri.encodestring(page_html(run, manifests).encode(errors="backslashreplace")).decode()
    return (
        'From: <Saved by a browser>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary="part"\n\n'
        f"--part\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n{body}\n"
        "--part\nContent-Type: text/css\n\np { margin: 0 }\n--part--\n"
    )


def run_json(run):
    """The reply of /api/v1/runs/{id}, as a value of its own."""
    retracted = {"at": run.retracted_at, "reason": run.retraction_reason} if run.retracted_at else None
    reply = {
        "run": {"id": run.id, "digest": digest(run.run), "publishedAt": run.published_at},
        "project": {"name": run.username},
        "cohort": {"comparisonKey": run.comparison_key, "rank": run.rank},
        "lifecycle": {"retracted": retracted},
        "manifest": run.manifests,
    }
    return json.loads(json.dumps(reply))


def export_lines(runs):
    """The `{"table", "row"}` objects of a catalog that holds these runs, as values of their own."""
    rows = {}

    def add(table, row_id, **columns):
        rows[table, row_id] = {"table": table, "row": {"id": row_id, **columns}}
        return row_id

    add("sources", SOURCE_ID, slug="sol-execbench")
    for run in runs:
        operation, suite, implementation = digest(run.operation), digest(run.suite), digest(run.implementation)
        source_id = SOURCE_ID if run.source == "sol-execbench" else add("sources", run.source, slug=run.source)
        add("operations", operation, name=run.kernel, semanticDigest=operation, manifest=run.operation, tags=run.tags)
        add("workloads", suite, operationId=operation, workloadDigest=suite, manifest=run.suite)
        add(
            "implementations",
            implementation,
            projectId=add("projects", sha256(run.username), name=run.username),
            operationId=operation,
            implementationDigest=implementation,
            manifest=run.implementation,
        )
        add(
            "benchmark_runs",
            run.id,
            runDigest=digest(run.run),
            implementationId=implementation,
            workloadId=suite,
            sourceId=source_id,
            publishedAt=run.published_at,
            protocolKey=digest(run.protocol),
            environmentKey=digest(run.environment),
            correctnessKey=run.correctness_key,
            comparisonKey=run.comparison_key,
            manifest=run.manifests,
            retractedAt=run.retracted_at,
            retractionReason=run.retraction_reason,
        )
    return json.loads(json.dumps(list(rows.values())))


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def export_zst(runs):
    """The export as it is downloaded."""
    return zstandard.compress(json_lines(export_lines(runs)).encode())
