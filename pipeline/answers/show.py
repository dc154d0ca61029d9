"""One submission in full, its manifests or its citation; or what a shared digest stands for."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection

from pipeline.answers import display
from pipeline.answers.dossier import read_dossier
from pipeline.answers.manifest_text import print_manifest, read_manifests, read_page_json
from pipeline.answers.phrases import spell_group, spell_ineligible
from pipeline.answers.query import Row, Rows, fetch
from pipeline.answers.references import COMPARISON_KEY, Reference, find_reference
from pipeline.answers.sections import SOURCE_NAMES, sections
from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from pipeline.render.spelling import counted
from schemas.errors import PipelineError, UsageError
from sources.kernelindex import DEFAULT_BASE_URL as KERNELINDEX_URL
from sources.sol_execbench import DEFAULT_BASE_URL

_SHARERS = """
    select
        $1 as digest,
        $2 as kind,
        count(*) as submission_count,
        coalesce(list(distinct definition order by definition), []) as definitions,
        coalesce(list(distinct gpu order by gpu), []) as gpus,
        coalesce(list(distinct stack_version order by stack_version), []) as stack_versions,
        (select body from manifests where digest = $1) as manifest
    from submissions
    where $1 in (operation_digest, workload_digest, protocol_digest, environment_digest, comparison_key)
"""
_NAMES_SHOWN = 3


def print_submission(connection: DuckDBPyConnection, text: str, format: Format) -> None:
    reference = find_reference(connection, text)
    if reference.submission_id is None:
        _print_shared(connection, reference, format)
        return
    row = read_dossier(connection, reference.submission_id)
    if format in (Format.JSON, Format.CSV):
        display.print_records(Rows(list(row), [row]), format)
        return
    parts = sections(row)
    if reference.digest not in (None, row["run_digest"], row["implementation_digest"]):
        notice = f"{reference.digest} is of an earlier version, which --manifest prints. Below is the current one."
        parts = {"Superseded digest": [("", notice)]} | parts
    if format is Format.MARKDOWN:
        print_rows(["section", "field", "value"], [(title, *line) for title in parts for line in parts[title]], format)
    else:
        display.print_heading(f"Submission {row['submission_id']} by {row['username']}")
        display.print_prose(spell_group(row))
        _print_sections(parts)


def print_manifests(connection: DuckDBPyConnection, text: str) -> None:
    reference = find_reference(connection, text)
    if reference.submission_id is not None:
        row = _submission(connection, reference.submission_id)
        run_digest = _run_digest(connection, reference, row)
        if run_digest is None:
            raise PipelineError(f"submission {reference.submission_id} has no manifests: {_why_no_manifests(row)}")
        print_manifest(read_page_json(connection, run_digest))
    elif manifests := read_manifests(connection, str(reference.digest)):
        print_manifest(*manifests.values())
    elif reference.kind == COMPARISON_KEY:
        raise PipelineError(f"{reference.digest} is a comparison key, which has no manifest")
    else:
        raise PipelineError(
            f"only a run page has named this {reference.kind}; `pipeline ingest` fetches its definition"
        )


def print_citation(connection: DuckDBPyConnection, text: str, format: Format) -> None:
    reference = find_reference(connection, text)
    if reference.submission_id is None:
        raise UsageError(f"--cite takes a submission, and many share this {reference.kind}")
    row = read_dossier(connection, reference.submission_id)
    digest = _run_digest(connection, reference, row)
    source = row["sources"][0]
    # An earlier version was last seen before its successor was, so the day on which it was first read is the safe one.
    versions = [version for version in row["history"] if version["run_digest"] == digest != row["run_digest"]]
    accessed = (versions[-1]["valid_from"] if versions else source["read_at"]).date()
    url = _source_url(row, source)
    via = "" if source["source"] == "sol-execbench" else f", via {SOURCE_NAMES.get(source['source'], source['source'])}"
    sentences = [
        row["username"],
        f"Submission {row['submission_id']}: {spell_group(row)}",
        SOURCE_NAMES["sol-execbench"] + via,
        f"<{url}>",
        f"Run digest {digest}" if digest else f"Archived document sha256:{source['document']}",
        f"Accessed {accessed}",
    ]
    citation = ". ".join(filter(None, sentences)) + "."
    if format is Format.TABLE:
        display.print_prose(citation)
    else:
        columns = ["submission_id", "url", "run_digest", "accessed", "citation"]
        print_rows(columns, [(row["submission_id"], url, digest, accessed, citation)], format)


def _print_sections(parts: Mapping[str, Sequence[tuple[str, str]]]) -> None:
    width = max(len(label) for lines in parts.values() for label, _ in lines)
    for title, lines in parts.items():
        print()
        display.print_heading(title)
        for label, text in lines:
            display.print_prose(text, lead=f"  {label:<{width}}  " if label else "  ")


def _print_shared(connection: DuckDBPyConnection, reference: Reference, format: Format) -> None:
    rows = fetch(connection, _SHARERS, reference.digest, reference.kind)
    if format is not Format.TABLE:
        display.print_records(rows, format)
        return
    [row] = rows
    display.print_heading(f"{reference.kind} {reference.digest}")
    scope = [
        ", ".join(row[column]) if len(row[column]) <= _NAMES_SHOWN else f"{len(row[column])} {column}"
        for column in ("definitions", "gpus", "stack_versions")
    ]
    sharers = f"Shared by {counted(row['submission_count'], 'submission')}: {' · '.join(scope)}"
    display.print_prose(sharers if row["submission_count"] else "No current submission has it.")
    if row["manifest"] is not None:
        print()
        print_manifest(*read_manifests(connection, row["digest"]).values())


def _submission(connection: DuckDBPyConnection, submission_id: int) -> Row:
    return fetch(connection, "select * from submissions where submission_id = ?", submission_id)[0]


def _run_digest(connection: DuckDBPyConnection, reference: Reference, row: Row) -> str | None:
    """The run that the reference stands for, which may be an earlier version of the submission."""
    current: str | None = row["run_digest"]
    if reference.kind == "BenchmarkRun":
        return reference.digest
    if reference.digest is None or (current and reference.digest == row["implementation_digest"]):
        return current
    query = "select min(run_digest) from facts.runs where implementation_digest = ?"
    return connection.execute(query, [reference.digest]).fetchall()[0][0] or current


def _why_no_manifests(row: Row) -> str:
    if row["status"] == "COMPLETED" and row["is_correct"] and row["latency_ms"] and row["definition"]:
        return "its definition is not loaded, and `pipeline ingest` fetches it"
    state = spell_ineligible(row["ineligible_reason"])
    return f"only a completed, correct and timed run has them (status {row['status']}, {state})"


def _source_url(row: Row, source: Row) -> str:
    """The address that was read; for a saved file, the address at which its source serves the row."""
    location: str = source["location"]
    if location.startswith(("http://", "https://")):
        return location
    if source["source"] == "kernelindex":
        return f"{KERNELINDEX_URL}/api/v1/runs/{source['stated_run_digest']}"
    return f"{DEFAULT_BASE_URL}/submissions/{row['submission_id']}"
