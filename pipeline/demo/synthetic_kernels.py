"""Made-up kernels (benchmark problems) for the demo, with plausible inputs and outputs, and random latencies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from math import prod
from random import Random

from pipeline.demo.totals import Json, geomean
from pipeline.demo.upstream import COLLECTION_TAGS

_OPERATIONS = (
    *("rmsnorm", "gated_mlp", "fp8_gemm", "paged_decode"),
    *("softmax", "moe_dispatch", "nvfp4_linear", "ragged_prefill"),
    *("rotary_embedding", "decoder_block", "int8_projection", "sparse_attention"),
)
_SIZES = ((1, 2, 4, 8, 16, 32), (64, 128, 293, 512, 1024, 4096))


@dataclass(frozen=True)
class _Signature:
    family: str
    dtype: str
    variables: tuple[str, str]
    constants: dict[str, int]
    inputs: dict[str, str]  # By input name, its dimensions separated by spaces; "" for a scalar.
    output: str
    derived: dict[str, tuple[str, Callable[[dict[str, int]], int]]] = field(default_factory=dict)


# All kernels of a collection (a set of kernels) share a signature. The signatures are in the order of COLLECTION_TAGS.
_SIGNATURES = (
    _Signature(
        family="elementwise",
        dtype="bfloat16",
        variables=("batch_size", "seq_len"),
        constants={"hidden_size": 4096},
        inputs={"x": "batch_size seq_len hidden_size", "weight": "hidden_size", "eps": ""},
        output="batch_size seq_len hidden_size",
    ),
    _Signature(
        family="fused",
        dtype="float16",
        variables=("batch_size", "seq_len"),
        constants={"hidden_size": 2048},
        inputs={"x": "tokens hidden_size", "weights": "2 hidden_size hidden_size"},
        output="tokens hidden_size",
        derived={"tokens": ("batch_size * seq_len", lambda axes: axes["batch_size"] * axes["seq_len"])},
    ),
    _Signature(
        family="gemm",
        dtype="float8_e4m3fn",
        variables=("M", "N"),
        constants={"K": 7168},
        inputs={"A": "M K", "B": "N K"},
        output="M N",
    ),
    _Signature(
        family="attention",
        dtype="bfloat16",
        variables=("batch_size", "kv_len"),
        constants={"num_heads": 32, "head_dim": 128},
        inputs={"q": "batch_size num_heads head_dim", "kv_cache": "kv_len 2 num_heads head_dim", "sm_scale": ""},
        output="batch_size num_heads head_dim",
    ),
)
_KERNEL_WITH_REPEATED_AXES = 4


def synthetic_kernel(kernel_id: int, random: Random) -> Json:
    """A reply of /kernels/{id}. Kernels are dealt to the collections in turn."""
    turn = (kernel_id - 1) % len(_SIGNATURES)
    signature = _SIGNATURES[turn]
    name = f"{kernel_id:03}_synthetic_{_OPERATIONS[(kernel_id - 1) % len(_OPERATIONS)]}"
    sizes = sorted(random.sample(list(product(*_SIZES)), random.choice((8, 12, 16))))
    if kernel_id == _KERNEL_WITH_REPEATED_AXES:
        sizes[-2:] = sizes[:2]
    ms_per_element = 10 ** random.uniform(-5.5, -3.5)
    workloads = [_workload(signature, size, ms_per_element, random) for size in sizes]
    return {
        "id": kernel_id,
        "name": name,
        "title": name,
        "description": "A synthetic definition. Its figures are made up and say nothing about real hardware.",
        "gpu_types": ["B200"],
        "tags": [signature.family, COLLECTION_TAGS[turn + 1], "synthetic"],
        "axes": {
            **{axis: {"type": "var"} for axis in signature.variables},
            **{axis: {"type": "const", "value": value} for axis, value in signature.constants.items()},
            **{axis: {"type": "expr", "expression": text} for axis, (text, _) in signature.derived.items()},
        },
        "inputs": {key: _argument(shape, signature.dtype) for key, shape in signature.inputs.items()},
        "outputs": {"output": _argument(signature.output, signature.dtype)},
        "baseline": "# Synthetic baseline source code",
        # As in the real API, this field is misnamed: it holds the mean of the cases' `sol_ms`, not of their baselines.
        "baseline_latency_ms": round(geomean([case["sol_ms"] for case in workloads]), 6),
        "latency_unit": "ms",
        "sol_is_dummy": False,
        "workloads": workloads,
    }


def _argument(shape: str, dtype: str) -> Json:
    return {"shape": shape.split(), "dtype": dtype} if shape else {"shape": None, "dtype": "float32"}


def _workload(signature: _Signature, size: tuple[int, ...], ms_per_element: float, random: Random) -> Json:
    axes = dict(zip(signature.variables, size, strict=True)) | signature.constants
    axes |= {axis: compute(axes) for axis, (_, compute) in signature.derived.items()}
    bound = 0.0008 + ms_per_element * prod(size)
    baseline = 0.004 + bound * random.uniform(2, 6)
    return {"axes": axes, "baseline_latency_ms": round(baseline, 6), "sol_ms": round(bound, 6)}
