"""Find the submissions whose manifests (JSON descriptions of a run) have yet to be built and hashed.

A submission is hashed once for each version of its kernel's suite (the cases that it is timed on). So this module finds
new submissions, and also old submissions to a kernel whose definition has a new suite.
"""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from warehouse.cursors import stream_rows
from warehouse.models import create_macro

_SUITES = "select distinct workload_digest, operation_digest, dtypes, correctness from facts.definitions"

# A kernel's definition has no kernel id if it came from a site that republishes results, such as KernelIndex. It is
# then matched to a kernel by name, current or former.
_LISTED = """
with names as (
    select kernel_id, name from facts.definitions
    union select kernel_id, name from facts.kernels
    union select kernel_id, kernel_name from facts.submissions
),
suites as (
    select coalesce(definitions.kernel_id, names.kernel_id) as kernel_id, name, workload_digest
    from facts.definitions left join names using (name)
),
timed as not materialized (
    from facts.submissions where stated_run_digest is null and has_result(type, status, is_correct, latency_ms)
),
pairs as (
    select timed.*, workload_digest, name
    from timed
    inner join (select kernel_id, workload_digest, min(name) as name from suites group by all) using (kernel_id)
    union all
    select timed.*, workload_digest, name
    from timed inner join (select distinct name, workload_digest from suites) on kernel_name = name
    where kernel_id is null
)
select content_id, submission_id, workload_digest, coalesce(kernel_name, name) as definition, gpu, stack_version,
    coalesce(finished_at, submitted_at) as observed_at, sol_score, latency_ms, avg_speedup, fast_1_count, fast_1_total
from pairs anti join facts.runs using (content_id, workload_digest)
"""

_REPUBLISHED = """
select distinct content_id, claims.submission_id, gpu, workload_digest, implementation_digest, protocol_digest,
    environment_digest, run_digest
from facts.republished_claims as claims
inner join facts.submissions using (content_id)
semi join facts.definitions using (workload_digest)
anti join facts.runs using (content_id)
"""


def suites(connection: DuckDBPyConnection) -> dict[str, dict[str, Any]]:
    """The fields of a definition that go into a run's manifests, keyed by the hash of the definition's suite."""
    return {row["workload_digest"]: row for row in stream_rows(connection, _SUITES)}


def listed_runs(connection: DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    create_macro(connection, "has_result")
    return stream_rows(connection, _LISTED)


def republished_runs(connection: DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    """Runs copied from a site that republishes results, which facts.runs still lacks and whose suite is now known."""
    return stream_rows(connection, _REPUBLISHED)
