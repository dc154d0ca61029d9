"""Parse the catalog export of KernelIndex, a site that republishes the leaderboard's results.

A run is described by six manifests, JSON documents that are identified by their hashes (digests). The export has all
six, so every digest can be checked.
"""

from collections.abc import Iterator
from datetime import datetime

from schemas.canonical import comparison_key, digest_of
from schemas.kernelindex import ExportedRun, Implementation, Operation, Run, Suite
from schemas.records import Json, Record, RepublishedDefinition, RepublishedRun
from sources.files.document import Document
from sources.kernelindex import SOURCE
from sources.kernelindex.catalog import Catalog, whole_author
from sources.kernelindex.manifests import BadRunError, check_digest, check_manifest, read_fields
from sources.kernelindex.runs import check_run, rejected, republished


class CatalogExport:
    name = "kernelindex-export"
    source = SOURCE
    authority = 2

    def recognises(self, document: Document) -> bool:
        opening = document.opening
        for value in opening.values:
            match value:
                case {"table": str(), "row": dict()}:
                    return True
        return opening.keys[:1] in (["table"], ["row"])

    def parse(self, document: Document) -> Iterator[Record]:
        catalog = Catalog(document)
        yield from catalog.read()
        definitions: dict[tuple[str, str], RepublishedDefinition] = {}
        runs = []
        for where, row in catalog.runs:
            try:
                definition, run = _read_run(catalog, row)
            except BadRunError as error:
                yield rejected(where, error, row)
            else:
                runs.append((run, definition))
        # Sort by publication time, so that a corrected run comes after the run that it replaces.
        runs.sort(key=lambda pair: (pair[0].published_at or datetime.min, pair[0].run_id or ""))
        for run, definition in runs:
            definitions.setdefault((definition.name, run.run["spec"]["workloadDigest"]), definition)
        yield from definitions.values()
        yield from (run for run, _ in runs)


def _read_run(catalog: Catalog, row: Json) -> tuple[RepublishedDefinition, RepublishedRun]:
    stated = read_fields(ExportedRun, row, "the run's row")
    run = check_run(row.get("manifest"), stated)
    definition, suite = _read_definition(catalog, stated, run.fields)
    submitted = catalog.row("implementations", stated.implementation_id)
    implementation = check_manifest(
        Implementation,
        "implementation",
        submitted.manifest,
        {"the run manifest": run.fields.implementation_digest, "its row": submitted.digest},
    )
    check_digest(
        "operation digest", suite.operation_digest, {"the implementation": implementation.fields.operation_digest}
    )
    project_name = whole_author(submitted.manifest) or catalog.row("projects", submitted.project_id).name
    record = republished(run, row["manifest"], stated, project_name, implementation.manifest)
    check_digest("correctness key", digest_of({"correctness": suite.correctness}), {"its row": stated.correctness_key})
    key = comparison_key(
        operation=suite.operation_digest,
        workload=run.fields.workload_digest,
        protocol=run.fields.protocol_digest,
        environment=run.fields.environment_digest,
        correctness=suite.correctness,
    )
    check_digest("comparison key", key, {"its row": stated.comparison_key})
    return definition, record


def _read_definition(catalog: Catalog, stated: ExportedRun, run: Run) -> tuple[RepublishedDefinition, Suite]:
    workload = catalog.row("workloads", stated.workload_id)
    suite = check_manifest(
        Suite, "suite", workload.manifest, {"the run manifest": run.workload_digest, "its row": workload.digest}
    )
    kernel = catalog.row("operations", workload.operation_id)
    operation = check_manifest(
        Operation, "operation", kernel.manifest, {"the suite": suite.fields.operation_digest, "its row": kernel.digest}
    )
    # Take the kernel's name from the run, where a digest covers it. No digest covers the name in the operation's row.
    return RepublishedDefinition(run.benchmark, kernel.tags or [], operation.manifest, suite.manifest), suite.fields
