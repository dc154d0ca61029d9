"""One submission in full, its citation, and the submissions that share a digest."""

from pipeline.queries.completeness import Completeness, group_of
from pipeline.queries.connection import Row, Rows, Warehouse
from pipeline.queries.manifests import run_digest_of, shared_spec
from pipeline.queries.references import COMPARISON_KEY, Reference
from pipeline.spelling import spell_group
from schemas.errors import UsageError
from sources.known import LEADERBOARD, SOURCES

_HISTORY = """
    select * exclude (submission_id, definition, user_id, username, document)
    from submission_history where submission_id = ? order by version
"""
_NOTES = "select noted_at, kind, text, run_digest from notes where submission_id = ? order by note_id"
# The leaderboard's own reports come before a republisher's.
_PROVENANCE = """
    select * exclude (submission_id) from provenance where submission_id = ? order by source <> ?, read_at desc, format
"""
_BOARD_READ = "select *, adapter as format from core.reads where document = ? order by read_at desc limit 1"
_INTERVAL = ("score_low", "score_high", "is_possible")
_LAST_COLUMNS = ("is_complete", "board_submission_id", *_INTERVAL)
_CASES = """
    select case_index, axes, latency_ms, case_results.baseline_ms, case_results.sol_ms, published_sol_score,
        recomputed_sol_score
    from case_results inner join cases using (definition, case_index) where submission_id = ? order by case_index
"""
# A run page gives only the start of the key, which cannot be completed without the definition.
_STATED_KEY = "select max(comparison_key) || '…' from facts.republished_claims where run_digest = ?"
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
    """The columns of `submissions` and `placings`, the score's interval, the shared manifests' specs, and a list for
    each related view."""
    row = _detail(warehouse, reference)
    row |= _score_interval(warehouse, row["submission_id"])
    doubt = Completeness(warehouse).of_boards([group_of(row)]) if row["definition"] else None
    return Rows([*(name for name in row if name not in _LAST_COLUMNS), *_LAST_COLUMNS], [row], doubt)


def _detail(warehouse: Warehouse, reference: Reference) -> Row:
    submission_id = reference.submission_id
    [placing] = warehouse.select("placings", **(reference.entry or {"submission_id": submission_id}))
    if reference.entry:
        row, sources = _board_row(warehouse, reference.entry)
    else:
        [row] = warehouse.select("submissions", submission_id=submission_id)
        sources = warehouse.rows(_PROVENANCE, submission_id, LEADERBOARD.name)
    sizes = "case_count, baseline_geomean_ms, sol_geomean_ms"
    definition = warehouse.select("definitions", sizes, definition=row["definition"])
    return {
        **row,
        **placing,
        **(definition[0] if definition else dict.fromkeys(definition.columns)),
        "stated_comparison_key": None if row["comparison_key"] else warehouse.column(_STATED_KEY, row["run_digest"])[0],
        "correctness": shared_spec(warehouse, row["workload_digest"]).get("correctness"),
        "protocol": shared_spec(warehouse, row["protocol_digest"]) or None,
        "environment": shared_spec(warehouse, row["environment_digest"]) or None,
        "artifacts": [],
        "cases": warehouse.rows(_CASES, submission_id) if row["score_method"] != "estimate" else [],
        "notes": warehouse.rows(_NOTES, submission_id),
        "history": warehouse.rows(_HISTORY, submission_id),
        "sources": sources,
    }


def _score_interval(warehouse: Warehouse, submission_id: int | None) -> Row:
    checks = warehouse.select("score_checks", ", ".join(_INTERVAL), submission_id=submission_id)
    return checks[0] if checks else dict.fromkeys(_INTERVAL)


def _board_row(warehouse: Warehouse, entry: Row) -> tuple[Row, Rows]:
    """What a board tells of a result, in the shape of `submissions` and `provenance`."""
    [ranked] = warehouse.select("leaderboard", **entry)
    row = {name: ranked.get(name) for name in warehouse.rows("from submissions limit 0").columns}
    [read] = warehouse.rows(_BOARD_READ, ranked["document"])
    columns = warehouse.rows(_PROVENANCE, None, None).columns
    row |= {"is_eligible": True, "source": read["source"]}
    return row, Rows(columns, [{name: read.get(name) for name in columns}])


def sharers(warehouse: Warehouse, reference: Reference) -> Rows:
    """One row on a digest that belongs to no single submission."""
    return warehouse.rows(_SHARERS, reference.digest, reference.kind)


def citation(warehouse: Warehouse, reference: Reference) -> Rows:
    if (submission_id := reference.submission_id) is None and not reference.entry:
        raise UsageError(f"--cite takes a submission, and many share this {reference.kind}")
    row = _detail(warehouse, reference)
    digest = run_digest_of(warehouse, reference, row)
    read = row["sources"][0]
    source, url = SOURCES[read["source"]], read["location"]
    if not url.startswith(("http://", "https://")):  # A saved file is cited by where its source serves the result.
        served_at = source.home_url if reference.entry else source.result_url
        url = served_at.format(submission_id=submission_id, run_digest=read["stated_run_digest"])
    # The latest read did not see a superseded version, so that is dated by its own first read.
    superseded = [version for version in row["history"] if version["run_digest"] == digest != row["run_digest"]]
    accessed = (superseded[-1]["valid_from"] if superseded else read["read_at"]).date()
    sentences = [
        row["username"],
        f"{'Board entry' if reference.entry else f'Submission {submission_id}'}: {spell_group(row)}",
        LEADERBOARD.title + (f", via {source.title}" if source.is_republisher else ""),
        f"<{url}>",
        f"Run digest {digest}" if digest else f"Archived document sha256:{read['document']}",
        f"Accessed {accessed}",
    ]
    text = ". ".join(filter(None, sentences)) + "."
    cited = {"submission_id": submission_id, "url": url, "run_digest": digest, "accessed": accessed, "citation": text}
    return Rows(cited, [cited])
