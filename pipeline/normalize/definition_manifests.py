"""Build a kernel's two manifests, OperationSpec and WorkloadSuite: JSON documents that are identified by a hash.

The first describes what the kernel computes, and the second the cases that it is timed on. The strings in this module
are part of the format: changing any string that ends up under a manifest's `spec` changes the hash.
"""

import hashlib
import re

import orjson

from schemas.api import COLLECTION_OF_TAG, Kernel, KernelArgument, KernelAxis, Workload
from schemas.canonical import manifest_digest
from schemas.manifests import API_VERSION, Manifest, OperationSpec, WorkloadSuite
from schemas.records import Json
from sources.sol_execbench import DEFAULT_BASE_URL

_DTYPES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "half": "fp16",
    "float32": "fp32",
    "float": "fp32",
    "float64": "fp64",
    "double": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e4m3": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float4_e2m1": "fp4_e2m1",
}
_CORRECTNESS = {
    "comparator": "sol_execbench_eval",
    "description": "Correctness must pass on every case in the SOL evaluation stack.",
}


def kebab(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:100]


def valid_manifest(model: type[Manifest], metadata: Json, spec: Json) -> Json:
    manifest = {"apiVersion": API_VERSION, "kind": model.__name__, "metadata": metadata, "spec": spec}
    model.model_validate(manifest)
    return manifest


def definition_manifests(kernel: Kernel) -> tuple[Json, Json]:
    """Raises ValidationError if the manifest format cannot express the kernel."""
    name = kebab(kernel.name) or f"kernel-{kernel.id}"
    metadata: Json = {"name": name, "title": kernel.name, "sourceRefs": [{"url": f"{DEFAULT_BASE_URL}/kernels"}]}
    spec: Json = {
        "family": _family(kernel),
        "axes": {axis.lower(): _axis(definition) for axis, definition in kernel.axes.items()},
        "inputs": [_argument(*item) for item in kernel.inputs.items()],
        "outputs": [_argument(*item) for item in kernel.outputs.items()],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }
    if kernel.description:
        metadata["description"] = kernel.description[:2000]
    if kernel.reference:
        spec["reference"] = {"language": "python"}
    operation = valid_manifest(OperationSpec, metadata, spec)

    suite_metadata = {"name": f"{name}-suite", "title": f"SOL workload suite: {kernel.name}"[:200]}
    suite_spec = {
        "operationSpecDigest": manifest_digest(operation),
        "cases": [_case(workload) for workload in kernel.workloads],
        "aggregation": {"metric": "latency", "statistic": "mean"},
        "correctness": _CORRECTNESS,
    }
    return operation, valid_manifest(WorkloadSuite, suite_metadata, suite_spec)


def _family(kernel: Kernel) -> str:
    kinds = (tag for tag in kernel.tags or () if tag not in COLLECTION_OF_TAG and not tag.startswith("model:"))
    return kebab(kernel.op_type or next(kinds, "")) or "uncategorized"


def _axis(axis: KernelAxis) -> Json:
    if axis.type == "const":
        role: Json = {"role": "constant", "value": axis.value}
    elif axis.type == "expr":
        role = {"role": "derived", "expression": axis.expression and axis.expression.lower()}
    else:
        role = {"role": "variable"}
    return {"type": "integer"} | {key: value for key, value in role.items() if value is not None}


def _argument(name: str, argument: KernelArgument) -> Json:
    dtype = _DTYPES.get(_token(argument.dtype), _token(argument.dtype))
    if not argument.shape:
        return {"name": _token(name), "scalar": {"dtype": dtype}}
    shape = [int(size) if re.fullmatch(r"[0-9]{1,30}", str(size)) else str(size).lower() for size in argument.shape]
    return {"name": _token(name), "tensor": {"shape": shape, "dtype": dtype}}


def _token(text: str) -> str:
    token = re.sub(r"[^a-z0-9_]", "_", text.lower())
    return token if token[:1].isalpha() else f"x_{token}"


def _case(workload: Workload) -> Json:
    in_order = {name: workload.axes[name] for name in sorted(workload.axes, key=_collation_key)}
    return {
        "externalId": workload.uuid or hashlib.sha256(orjson.dumps(in_order)).hexdigest()[:12],
        "axes": {name.lower(): size for name, size in workload.axes.items()},
    }


def _collation_key(name: str) -> tuple[str, str]:
    """Sort names ignoring case, with `_` before digits and digits before letters. On a tie, lower case is first."""
    return name.lower().replace("_", "\0"), name.swapcase()
