"""Turn a run from KernelIndex, a site that republishes the leaderboard's results, into a `RepublishedRun`.

The parsers of all three of its formats use this module. A manifest is a JSON document that describes part of a run.
"""

import json
import re

from schemas.api import Submission
from schemas.kernelindex import BenchmarkProtocol, Environment, Run, Statements
from schemas.records import Json, Rejected, RepublishedRun
from schemas.validation import plausible_id
from sources.kernelindex import SOURCE
from sources.kernelindex.manifests import BadRunError, Checked, check_manifest, dig, read_fields

LEADERBOARD = "sol-execbench"
OTHER_SOURCES = "runs of other sources"
TRACES = "runs that were imported from traces"
_CUT_LENGTH = 200


def may_be_cut(text: str) -> bool:
    """Whether a title or an author's name is so long that KernelIndex may have cut it to 200 characters.

    The length is taken in UTF-16 units, as JavaScript counts it, so an emoji counts as two. A text that was cut to 200
    code points is at least as long by this measure.
    """
    return len(text.encode("utf-16-le", "replace")) // 2 >= _CUT_LENGTH


def source_of(manifests: object) -> object:
    return dig(manifests, "run", "spec", "sourceNative", "source")


def why_skipped(manifests: object) -> str | None:
    """Why the run is not a leaderboard submission, or None if it should be read as one.

    A run named sol-submission-N is never skipped. If its other fields disagree, it is damaged, and validation rejects
    it.
    """
    name = str(dig(manifests, "run", "metadata", "name"))
    if name.startswith("sol-submission-") or dig(manifests, "run", "kind") != "BenchmarkRun":
        return None
    if source_of(manifests) != LEADERBOARD:
        return OTHER_SOURCES
    return TRACES if dig(manifests, "run", "spec", "sourceNative", "externalId") is None else None


def check_run(manifests: object, stated: Statements) -> Checked[Run]:
    run = check_manifest(Run, "run", dig(manifests, "run"), {"KernelIndex": stated.run_digest})
    latency_ms, mean_ns = run.fields.metrics.latency_ms, run.fields.mean_ns
    if latency_ms is not None and abs(latency_ms * 1e6 - mean_ns) > 1:
        raise BadRunError(f"the run manifest gives two latencies, {latency_ms} ms and {mean_ns} ns")
    if named := re.fullmatch(r"sol-submission-(\d+)", run.fields.metadata.name or ""):
        check_submission_id(run.fields, named[1], "the run's metadata")
    return run


def check_submission_id(run: Run, named_id: str, named_by: str) -> None:
    if named_id != run.external_id:
        raise BadRunError(f"{named_by} names submission {named_id}, but the manifest is of {run.external_id}")


def republished(
    run: Checked[Run],
    manifests: object,
    stated: Statements,
    project_name: str | None,
    implementation: Json | None = None,
) -> RepublishedRun:
    fields = run.fields
    protocol = check_manifest(
        BenchmarkProtocol,
        "protocol",
        dig(manifests, "protocol"),
        {"the run manifest": fields.protocol_digest, "protocolKey": stated.protocol_key},
    )
    environment = check_manifest(
        Environment,
        "environment",
        dig(manifests, "environment"),
        {"the run manifest": fields.environment_digest, "environmentKey": stated.environment_key},
    )
    gpu, stack = environment.fields.product.removeprefix("NVIDIA "), environment.fields.stack
    row = {
        "id": int(fields.external_id),
        "username": _username(fields, project_name),
        "kernel_name": fields.benchmark,
        "submission_mode": "release",
        "status": "COMPLETED",
        "is_correct": True,
        "latency_ms": fields.mean_ns / 1e6,
        **fields.metrics.model_dump(exclude_none=True),
        "gpu_type": gpu,
        "worker_id": fields.metadata.labels.get("worker"),
        "evaluation_stack_version": None if stack == "unknown" else stack,
        "finished_at": fields.observed_at,
        **_disqualification(stated),
    }
    return RepublishedRun(
        submission=read_fields(Submission, row, "the submission"),
        run=run.manifest,
        protocol=protocol.manifest,
        environment=environment.manifest,
        implementation=implementation,
        comparison_key=stated.comparison_key,
        run_id=stated.id,
        rank=stated.rank,
        published_at=stated.published_at,
    )


def rejected(where: str, error: BadRunError, raw: Json) -> Rejected:
    """The record of an invalid run. `raw["manifest"]` holds the run, protocol and environment manifests."""
    external_id = dig(raw, "manifest", "run", "spec", "sourceNative", "externalId")
    return Rejected.of(where, str(error).encode(errors="backslashreplace").decode(), raw, plausible_id(external_id))


def _username(run: Run, project_name: str | None) -> str:
    """The user's name from the run's title, `<user> · <kernel> · <gpu>`.

    The title may be cut short, and a name may itself contain ` · `. KernelIndex files accounts with similar names under
    one project, so the project's name is only a fallback.
    """
    title = run.metadata.title or ""
    name, kernel, _ = title.rpartition(f" · {run.benchmark} · ")
    if kernel:
        return name
    is_own_project = project_name and f"{project_name} · {run.benchmark} · ".startswith(title)
    if may_be_cut(title) and not is_own_project:
        for dot in re.finditer(" · ", title):
            if f"{run.benchmark} · ".startswith(title[dot.end() :]):
                return title[: dot.start()]
    if project_name:
        return project_name
    raise BadRunError("the user is named neither in the run's title nor beside it")


def _disqualification(stated: Statements) -> Json:
    if not stated.is_retracted:
        return {"is_disqualified": False}
    reason = stated.retraction_reason
    return {
        "is_disqualified": True,
        "disqualification_source": SOURCE.name,
        "disqualification_reason": json.dumps(reason, sort_keys=True) if isinstance(reason, dict) else reason,
        "disqualified_at": stated.retracted_at,
    }
