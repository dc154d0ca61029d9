"""Queries for `pipeline show`: a result in full, its citation, and the submissions that share a digest (a hash)."""

from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.details import INTERVAL, LISTED, Batch, Details, result_key
from pipeline.queries.manifests import run_digest_of
from pipeline.queries.references import COMPARISON_KEY, Reference
from pipeline.text.formatting import spell_group
from schemas.errors import UsageError
from sources.known import LEADERBOARD, source_named

_LAST_COLUMNS = ("is_complete", "board_submission_id", *INTERVAL, *LISTED)
_SHARERS = f"""
    select
        $1 as digest,
        $2 as kind,
        count(*) as submission_count,
        coalesce(list(distinct definition order by definition), []) as definitions,
        coalesce(list(distinct gpu order by gpu), []) as gpus,
        coalesce(list(distinct stack_version order by stack_version), []) as stack_versions,
        (select body from manifests where digest = $1) as manifest,
        list(submission_id order by latency_rank, submission_id)
            filter (where $2 = '{COMPARISON_KEY}') as submission_ids
    from submissions
    where $1 in (operation_digest, workload_digest, protocol_digest, environment_digest, comparison_key)
        or (comparison_key is null and run_digest in (
            select run_digest from core.checked_claims where starts_with($1, comparison_key)
        ))
"""


def result_detail(warehouse: Warehouse, reference: Reference) -> Rows:
    detail = _detail(warehouse, reference)
    warning = Completeness(warehouse).of_boards([group_of(detail)]) if detail["definition"] else None
    return Rows(shown_columns(detail), [detail], warning)


def shown_columns(detail: Row) -> list[str]:
    return [*(name for name in detail if name not in _LAST_COLUMNS), *_LAST_COLUMNS]


def _detail(warehouse: Warehouse, reference: Reference) -> Row:
    entry = reference.entry
    details = Details(warehouse).of(Batch.around(entry or {"submission_id": reference.submission_id}))
    return next(row for row in details if not entry or result_key(row) == result_key(entry))


def sharers(warehouse: Warehouse, reference: Reference) -> Rows:
    """A single row that sums up the submissions which share a digest, such as the digest of a protocol."""
    return warehouse.rows(_SHARERS, reference.digest, reference.kind)


def citation(warehouse: Warehouse, reference: Reference) -> Rows:
    if reference.submission_id is None and not reference.entry:
        raise UsageError(f"--cite takes a submission, and many share this {reference.kind}")
    row = _detail(warehouse, reference)
    cited = cite(row, run_digest_of(warehouse, reference, row), snapshot_of(warehouse))
    return Rows(cited, [cited])


def snapshot_of(warehouse: Warehouse) -> str:
    return str(warehouse.value("select snapshot from about"))


def cite(row: Row, digest: str | None, snapshot: str, permalink: str | None = None) -> Row:
    """Cites the result as it was when its run had the hash `digest`. `permalink` is its page in a published report."""
    submission_id = row["submission_id"]
    read = row["sources"][0]
    source = source_named(read["source"])
    # Cite the submission's own URL, not the page of /submissions that we read, whose rows change as new rows arrive.
    if submission_id is not None:
        url = source.result_url.format(submission_id=submission_id, run_digest=read["stated_run_digest"])
    elif (read["location"] or "").startswith(("http://", "https://")):
        url = read["location"]
    else:
        url = source.home_url
    # The access date is normally when we last read the result. If an older version of the result is cited, the last
    # read did not show that version, so the date is when we first read that version.
    superseded = [version for version in row["history"] if version["run_digest"] == digest != row["run_digest"]]
    accessed = (superseded[-1]["valid_from"] if superseded else read["read_at"]).date()
    sentences = [
        row["username"],
        f"{'Board entry' if submission_id is None else f'Submission {submission_id}'}: {spell_group(row)}",
        LEADERBOARD.title + (f", via {source.title}" if source.is_republisher else ""),
        f"<{url}>",
        permalink and f"Permalink <{permalink}>",
        f"Run digest {digest}" if digest else f"Archived document sha256:{read['document']}",
        f"Snapshot {snapshot}",
        f"Accessed {accessed}",
    ]
    text = ". ".join(filter(None, sentences)) + "."
    return {
        "submission_id": submission_id,
        "url": url,
        "run_digest": digest,
        "accessed": accessed,
        "citation": text,
        "snapshot": snapshot,
    }
