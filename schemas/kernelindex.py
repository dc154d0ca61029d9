"""What is read from KernelIndex, a site that republishes the leaderboard's results as JSON manifests.

Its manifests may have more fields than those in schemas/manifests.py, so these models name only the fields we use.
"""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, AliasPath, ConfigDict, Field
from pydantic.alias_generators import to_camel

from schemas.api import KernelName, Metrics
from schemas.manifests import Digest, Integer, Natural
from schemas.validation import Input, Moment, Name, Text

# A manifest's digest (hash), or the prefix of it that a web page shows. A check needs at least eight hex digits.
StatedDigest = Annotated[
    str, Field(pattern=r"^sha256:[0-9a-f]{8,64}(…|\.\.\.)?$"), AfterValidator(lambda text: text.rstrip("…."))
]


def _at(*paths: str, **options: Any) -> Any:
    """A field that lies at the first of these dotted paths that exists."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)), **options)


class CamelInput(Input):
    model_config = ConfigDict(alias_generator=to_camel)


class Author(CamelInput):
    name: Text | None = None


class Metadata(CamelInput):
    name: Text | None = None
    title: Text | None = None
    description: Text | None = None
    labels: dict[Text, Text] = Field(default_factory=dict)
    authors: list[Author] = Field(default_factory=list)


class Foreign(CamelInput):
    """The fields that every KernelIndex manifest has."""

    api_version: Literal["kernelindex.dev/v1alpha1"]
    metadata: Metadata
    spec: dict[str, Any]


class Operation(Foreign):
    kind: Literal["OperationSpec"]


class Case(CamelInput):
    external_id: Text
    axes: dict[Text, Integer]


class Suite(Foreign):
    kind: Literal["WorkloadSuite"]
    operation_digest: Digest = _at("spec.operationSpecDigest")
    cases: list[Case] = _at("spec.cases", min_length=1)
    correctness: dict[str, Any] = _at("spec.correctness")
    comparator: Text = _at("spec.correctness.comparator")


class Implementation(Foreign):
    kind: Literal["ImplementationRevision"]
    operation_digest: Digest = _at("spec.operation.specDigest")


class BenchmarkProtocol(Foreign):
    kind: Literal["BenchmarkProtocol"]


class Environment(Foreign):
    kind: Literal["ExecutionEnvironment"]
    product: Name = _at("spec.hardware.product")
    stack: Name | None = _at("spec.software.libraries.evaluation_stack", default=None)


class Run(Foreign):
    kind: Literal["BenchmarkRun"]
    status: Literal["passed"] = _at("spec.status")
    implementation_digest: Digest = _at("spec.implementationDigest")
    workload_digest: Digest = _at("spec.workloadDigest")
    protocol_digest: Digest = _at("spec.protocolDigest")
    environment_digest: Digest = _at("spec.environmentDigest")
    mean_ns: Natural = _at("spec.timing.latencyNs.mean")
    observed_at: str = _at("spec.observedAt", pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$")
    source: Literal["sol-execbench"] = _at("spec.sourceNative.source")
    benchmark: KernelName = _at("spec.sourceNative.benchmark")
    external_id: str = _at("spec.sourceNative.externalId", pattern=r"^[0-9]{1,15}$")
    metrics: Metrics = _at("spec.sourceNative.metrics", default_factory=Metrics)


class Statements(CamelInput):
    """What KernelIndex says about a run, apart from its manifests. The field names are those of its catalog export."""

    id: Name | None = None
    run_digest: StatedDigest | None = None
    protocol_key: StatedDigest | None = None
    environment_key: StatedDigest | None = None
    comparison_key: StatedDigest | None = None
    rank: Natural | None = None
    published_at: Moment | None = None
    retracted_at: Moment | None = None
    retraction_reason: Text | dict[str, Any] | None = None

    @property
    def is_retracted(self) -> bool:
        return self.retracted_at is not None


class PageStatements(Statements):
    is_unranked_as_retracted: bool = False

    @property
    def is_retracted(self) -> bool:
        return self.retracted_at is not None or self.is_unranked_as_retracted


class ExportedRun(Statements):
    run_digest: StatedDigest
    correctness_key: StatedDigest | None = None
    implementation_id: Name
    workload_id: Name


class RunReply(Statements):
    """The reply of /api/v1/runs/{id}. The location of its id, digest and date is uncertain, so several are tried."""

    id: Name | None = _at("run.id", "id", default=None)
    run_digest: StatedDigest | None = _at("run.digest", "run.runDigest", "runDigest", "digest", default=None)
    published_at: Moment | None = _at("run.publishedAt", "publishedAt", default=None)
    comparison_key: StatedDigest | None = _at("cohort.comparisonKey", default=None)
    rank: Natural | None = _at("cohort.rank", default=None)
    project_name: Text | None = _at("project.name", default=None)
    retraction: dict[str, Any] | None = _at("lifecycle.retracted", default=None)
    retracted_at: Moment | None = _at("lifecycle.retracted.at", default=None)
    retraction_reason: Text | dict[str, Any] | None = _at("lifecycle.retracted.reason", default=None)

    @property
    def is_retracted(self) -> bool:
        return self.retraction is not None


class CatalogRow(CamelInput):
    """A row of the catalog export that a run refers to: an implementation, a workload, an operation or a project."""

    digest: StatedDigest | None = _at("implementationDigest", "workloadDigest", "semanticDigest", default=None)
    manifest: Any = None
    operation_id: Name | None = None
    project_id: Name | None = None
    name: Text | None = None
    tags: list[Text] | None = None
