import hashlib
import json
import math
from datetime import datetime
from random import Random

import pytest
import rfc8785

from pipeline.normalize.definition_manifests import definition_manifests
from schemas.api import Kernel
from schemas.manifests import MANIFEST_MODELS
from tests.support.documents import submission_row
from tests.support.kernelindex import digest
from tests.support.saved import page, save

METRICS = ("sol_score", "latency_ms", "avg_speedup", "fast_1_count", "fast_1_total")
KERNEL = {
    "id": 1,
    "name": "001_Synthetic  Norm!",
    "tags": ["L1", "model:tiny", "Layer_Norm"],
    "axes": {
        "N": {"type": "var"},
        "h": {"type": "const", "value": 8},
        "Twice": {"type": "expr", "expression": "N * 2"},
    },
    "inputs": {
        "Hidden.State": {"shape": ["N", "128"], "dtype": "bfloat16"},
        "2nd": {"shape": [], "dtype": "Float8_E4M3FN"},
    },
    "outputs": {"y": {"shape": None, "dtype": "int64"}},
    "baseline": "code",
    "workloads": [
        {"axes": {"nb": 1, "N": 2, "n1": 3, "n_z": 4, "M": 5}, "baseline_latency_ms": 2.0, "sol_ms": 1.0},
        {"axes": {"N": 4}, "uuid": "own-id", "baseline_latency_ms": 2.0, "sol_ms": 1.0},
    ],
}


def test_a_kernel_becomes_an_operation_and_a_suite():
    operation, suite = definition_manifests(Kernel.model_validate(KERNEL))
    assert operation["metadata"]["name"] == "001-synthetic-norm"
    assert operation["spec"] == {
        "family": "layer-norm",
        "axes": {
            "n": {"type": "integer", "role": "variable"},
            "h": {"type": "integer", "role": "constant", "value": 8},
            "twice": {"type": "integer", "role": "derived", "expression": "n * 2"},
        },
        "inputs": [
            {"name": "hidden_state", "tensor": {"shape": ["n", 128], "dtype": "bf16"}},
            {"name": "x_2nd", "scalar": {"dtype": "fp8_e4m3"}},
        ],
        "outputs": [{"name": "y", "scalar": {"dtype": "int64"}}],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }
    assert suite["spec"]["operationSpecDigest"] == digest(operation)
    assert [case["externalId"] for case in suite["spec"]["cases"]] == [
        hashlib.sha256(b'{"M":5,"N":2,"n_z":4,"n1":3,"nb":1}').hexdigest()[:12],
        "own-id",
    ]


@pytest.mark.parametrize(
    ("changes", "family", "reference"),
    [
        ({"op_type": "Fused GEMM", "reference": "def run(): ..."}, "fused-gemm", {"language": "python"}),
        ({"tags": ["L2", "model:x"], "reference": ""}, "uncategorized", None),
    ],
)
def test_family_and_reference(changes, family, reference):
    spec = definition_manifests(Kernel.model_validate(KERNEL | changes))[0]["spec"]
    assert (spec["family"], spec.get("reference")) == (family, reference)


def test_runs_follow_the_format_at_its_edges(cli, tmp_path):
    rows = [
        submission_row(1, latency_ms=0.0000025, sol_score=0.00005, finished_at="2026-08-01T10:00:00.999999"),
        submission_row(2, gpu_type="RTX_5090", username="é" * 300, worker_id="w" * 300, avg_speedup=8.0),
        submission_row(3, gpu_type="H200", evaluation_stack_version="v2.0", is_disqualified=True),
        submission_row(4, is_correct=False),
        submission_row(5, latency_ms=0),
    ]
    cli("load", save(tmp_path / "all.json", [KERNEL, page(rows)]))
    manifests = {key: json.loads(body) for key, body in cli.query("select digest, body from manifests")}
    for key, manifest in manifests.items():
        MANIFEST_MODELS[manifest["kind"]].model_validate(manifest)
        assert digest(manifest) == key
    assert cli.value("select bool_and(digest = 'sha256:' || sha256(canonical)) from manifests")

    runs = {key: manifests.get(run) for key, run in cli.query("select submission_id, run_digest from submissions")}
    assert runs[1]["spec"]["timing"]["latencyNs"] == {"mean": 3}
    assert runs[1]["spec"]["observedAt"] == "2026-08-01T10:00:00.999Z"
    assert runs[1]["spec"]["sourceNative"]["metrics"] == {"sol_score": 0.00005, "latency_ms": 0.0000025}
    assert "labels" not in runs[1]["metadata"]
    assert manifests[runs[1]["spec"]["protocolDigest"]]["spec"]["harness"]["version"] == "unknown"
    assert runs[2]["metadata"] == {"name": "sol-submission-2", "title": "é" * 200, "labels": {"worker": "w" * 200}}
    hardware = [manifests[runs[key]["spec"]["environmentDigest"]]["spec"]["hardware"] for key in (2, 3)]
    assert [(part["product"], part["architecture"]) for part in hardware] == [
        ("RTX 5090", "unknown"),
        ("NVIDIA H200", "sm_90"),
    ]
    assert runs[4] is runs[5] is None


def test_runs_are_canonical_for_any_figures_and_names(cli, tmp_path):
    random = Random(8785)

    def figure():
        number = random.random() * 10 ** random.randint(-9, 9)
        return random.choice([number, round(number), *(round(number, places) for places in (1, 4, 6, 6, 6, 7))])

    rows = [
        submission_row(
            key,
            kernel_name=random.choice(["plain", '100%s "quoted" \\ \x01 é 😀']),
            latency_ms=figure() or 1e-6,
            sol_score=random.choice([figure(), figure(), figure(), None, -0.0]),
            avg_speedup=figure(),
            fast_1_count=random.choice([0, 10, 100, None]),
            fast_1_total=random.choice([20] * 9 + [2**53 - 1]),
            submitted_at=datetime(2026, 1, 1, microsecond=random.randrange(10**6)).isoformat(),
        )
        for key in range(500)
    ]
    cli("load", save(tmp_path / "all.json", [KERNEL, page(rows)]))

    runs = dict(cli.query("select submission_id, canonical from manifests where kind = 'BenchmarkRun'"))
    for row in rows:
        run = json.loads(runs[row["id"]])
        assert runs[row["id"]].encode() == rfc8785.dumps(run)
        assert run["spec"]["sourceNative"]["metrics"] == {name: row[name] for name in METRICS if row[name] is not None}
        assert run["spec"]["sourceNative"]["benchmark"] == row["kernel_name"]
        assert run["spec"]["timing"]["latencyNs"]["mean"] == math.floor(row["latency_ms"] * 1e6 + 0.5)
        assert run["spec"]["observedAt"] == (row["submitted_at"] + ".000")[:23] + "Z"
