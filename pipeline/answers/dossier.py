"""Everything that the warehouse knows of one submission, as one row."""

import json
from typing import Any

from duckdb import DuckDBPyConnection

from pipeline.answers.query import Row, fetch

_HISTORY = """
    select * exclude (submission_id, definition, user_id, username, document)
    from submission_history where submission_id = ? order by version
"""
_NOTES = "select noted_at, kind, text, run_digest from notes where submission_id = ? order by note_id"
# NVIDIA's word comes first.
_SOURCES = """
    select * exclude (submission_id) from provenance where submission_id = ?
    order by source <> 'sol-execbench', read_at desc, format
"""
_CASES = """
    select case_index, axes, latency_ms, case_results.baseline_ms, case_results.sol_ms, published_sol_score,
        recomputed_sol_score
    from case_results inner join cases using (definition, case_index) where submission_id = ? order by case_index
"""


def read_dossier(connection: DuckDBPyConnection, submission_id: int) -> Row:
    """The columns of `submissions` and `placings`, the shared manifests' specs, and a list for each related view."""
    [row] = fetch(connection, "select * from submissions where submission_id = ?", submission_id)
    [placing] = fetch(connection, "select * from placings where submission_id = ?", submission_id)
    sizes = "select case_count, baseline_geomean_ms, sol_geomean_ms from definitions where definition = ?"
    definition = fetch(connection, sizes, row["definition"])
    specs = _specs(connection, [row[f"{name}_digest"] for name in ("workload", "protocol", "environment")])
    return {
        **row,
        **placing,
        **(definition[0] if definition else dict.fromkeys(definition.columns)),
        "stated_comparison_key": None if row["comparison_key"] else _stated_key(connection, row["run_digest"]),
        "correctness": specs.get(row["workload_digest"], {}).get("correctness"),
        "protocol": specs.get(row["protocol_digest"]),
        "environment": specs.get(row["environment_digest"]),
        "artifacts": [],
        "cases": fetch(connection, _CASES, submission_id) if row["score_method"] != "estimate" else [],
        "notes": fetch(connection, _NOTES, submission_id),
        "history": fetch(connection, _HISTORY, submission_id),
        "sources": fetch(connection, _SOURCES, submission_id),
    }


def _stated_key(connection: DuckDBPyConnection, run_digest: str | None) -> str | None:
    """A run page gives only the start of the key, which cannot be completed without the definition."""
    query = "select max(comparison_key) from facts.republished_claims where run_digest = ?"
    start: str | None = connection.execute(query, [run_digest]).fetchall()[0][0]
    return start and start + "…"


def _specs(connection: DuckDBPyConnection, digests: list[str | None]) -> dict[str, Any]:
    query = "select digest, canonical from facts.manifests where submission_id is null and digest in (?, ?, ?)"
    return {digest: json.loads(text)["spec"] for digest, text in connection.execute(query, digests).fetchall()}
