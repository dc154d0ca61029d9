"""The six kinds of manifest: JSON documents that describe a result and how it was measured.

They follow kernelindex.dev/v1alpha1, the format of a site that republishes the results, with only the fields that
SOL-ExecBench needs. The docstrings of these classes become descriptions in the exported JSON Schemas.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

API_VERSION = "kernelindex.dev/v1alpha1"
MAX_SAFE_INTEGER = 2**53 - 1

Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
Token = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Slug = Annotated[str, Field(max_length=100, pattern=r"^[a-z0-9][a-z0-9-]*$")]
Text100 = Annotated[str, Field(max_length=100)]
Text200 = Annotated[str, Field(max_length=200)]
Text500 = Annotated[str, Field(max_length=500)]
Text2000 = Annotated[str, Field(max_length=2000)]
Integer = Annotated[int, Field(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)]
Natural = Annotated[int, Field(ge=0, le=MAX_SAFE_INTEGER)]


class Part(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", allow_inf_nan=False, alias_generator=to_camel, defer_build=True
    )


class Author(Part):
    name: Text200


class SourceRef(Part):
    url: Text2000


class Metadata(Part):
    name: Annotated[str, Field(max_length=200, pattern=r"^[a-z0-9][a-z0-9._-]*$")]
    title: Text200 | None = None
    description: Text2000 | None = None
    labels: dict[Token, Text200] | None = None
    authors: list[Author] | None = None
    source_refs: list[SourceRef] | None = None


class Manifest(Part):
    api_version: Literal["kernelindex.dev/v1alpha1"]
    metadata: Metadata


class Axis(Part):
    role: Literal["variable", "constant", "derived"]
    type: Literal["integer"]
    value: Integer | None = None
    expression: Annotated[str, Field(max_length=200, pattern=r"^[a-z0-9_+\-*%/() ]+$")] | None = None


class Tensor(Part):
    shape: Annotated[list[Natural | Token], Field(min_length=1)]
    dtype: Token


class Scalar(Part):
    dtype: Token


class Argument(Part):
    name: Token
    tensor: Tensor | None = None
    scalar: Scalar | None = None


class Semantics(Part):
    mutation: Literal["none", "in_place", "destination"]
    determinism: Literal["deterministic", "nondeterministic", "unspecified"]


class Language(Part):
    language: Token


class OperationBody(Part):
    family: Slug
    axes: dict[Token, Axis]
    inputs: Annotated[list[Argument], Field(min_length=1)]
    outputs: Annotated[list[Argument], Field(min_length=1)]
    semantics: Semantics
    reference: Language | None = None


class OperationSpec(Manifest):
    """What a kernel computes: its inputs, its outputs, and the named dimensions (axes) of their shapes."""

    kind: Literal["OperationSpec"]
    spec: OperationBody


class SuiteCase(Part):
    external_id: Text200
    axes: dict[Token, Integer]


class SuiteCorrectness(Part):
    comparator: Token
    description: Text500 | None = None


class Aggregation(Part):
    metric: Token
    statistic: Token


class SuiteBody(Part):
    operation_spec_digest: Digest
    cases: Annotated[list[SuiteCase], Field(min_length=1)]
    correctness: SuiteCorrectness
    aggregation: Aggregation


class WorkloadSuite(Manifest):
    """The cases (input shapes) on which an operation is timed, in the order in which the source lists them."""

    kind: Literal["WorkloadSuite"]
    spec: SuiteBody


class ProjectRevision(Part):
    version: Text100


class OperationRef(Part):
    spec_digest: Digest


class Support(Part):
    hardware_architectures: list[Token]
    products_tested: list[Text100]
    dtypes: list[Token]


class Licensing(Part):
    """Empty: the leaderboard publishes neither code nor its licence."""


class ImplementationBody(Part):
    project_revision: ProjectRevision
    operation: OperationRef
    callable: Language
    support: Support
    licensing: Licensing


class ImplementationRevision(Manifest):
    """One submitted solution to an operation."""

    kind: Literal["ImplementationRevision"]
    spec: ImplementationBody


class Harness(Part):
    name: Text200
    version: Text100


class Measurement(Part):
    timer: Token
    primary_statistic: Token


class ProtocolCorrectness(Part):
    reference: Text500
    comparator: Token


class Comparability(Part):
    family: Token
    notes: Annotated[str, Field(max_length=1000)]


class ProtocolBody(Part):
    harness: Harness
    measurement: Measurement
    correctness: ProtocolCorrectness
    comparability: Comparability


class BenchmarkProtocol(Manifest):
    """How runs are timed and checked."""

    kind: Literal["BenchmarkProtocol"]
    spec: ProtocolBody


class Hardware(Part):
    vendor: Token
    product: Text200
    architecture: Token


class Software(Part):
    libraries: dict[Token, Text100]


class EnvironmentBody(Part):
    hardware: Hardware
    software: Software


class ExecutionEnvironment(Manifest):
    """The GPU, and the version of the evaluation software, on which a run was measured."""

    kind: Literal["ExecutionEnvironment"]
    spec: EnvironmentBody


class Latency(Part):
    mean: Natural


class Timing(Part):
    primary_statistic: Token
    latency_ns: Latency


class SourceNative(Part):
    source: Slug
    benchmark: Text200
    external_id: Text500
    metrics: dict[Token, float]


class RunBody(Part):
    implementation_digest: Digest
    workload_digest: Digest
    protocol_digest: Digest
    environment_digest: Digest
    status: Literal["passed"]
    timing: Timing
    source_native: SourceNative
    observed_at: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$")]


class BenchmarkRun(Manifest):
    """One measured result. It refers by digest to its implementation, workload suite, protocol and environment."""

    kind: Literal["BenchmarkRun"]
    spec: RunBody


MANIFEST_MODELS: dict[str, type[Manifest]] = {
    model.__name__: model
    for model in (
        OperationSpec,
        WorkloadSuite,
        ImplementationRevision,
        BenchmarkProtocol,
        ExecutionEnvironment,
        BenchmarkRun,
    )
}
