"""Find the submissions that lack digests under some version of their definition, whichever came first."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from warehouse.cursors import stream_rows


class Signature(NamedTuple):
    """What a run's manifests take from a definition."""

    workload_digest: str
    operation_digest: str
    dtypes: list[str]
    correctness: str


class ListedRun(NamedTuple):
    content_id: int
    submission_id: int
    workload_digest: str
    definition: str
    gpu: str
    stack_version: str
    observed_at: datetime
    sol_score: float | None
    latency_ms: float
    avg_speedup: float | None
    fast_1_count: int | None
    fast_1_total: int | None


METRICS = ListedRun._fields[-5:]


class StatedRun(NamedTuple):
    content_id: int
    submission_id: int
    gpu: str
    workload_digest: str
    implementation_digest: str
    protocol_digest: str
    environment_digest: str
    run_digest: str


# A definition without an id, from a republisher, stands for the kernel that has had its name.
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
    select * from facts.submissions
    where stated_run_digest is null and type = 'kernel' and status = 'COMPLETED' and is_correct and latency_ms > 0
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
select content_id, submission_id, workload_digest, coalesce(kernel_name, name), gpu, stack_version,
    coalesce(finished_at, submitted_at), sol_score, latency_ms, avg_speedup, fast_1_count, fast_1_total
from pairs anti join facts.runs using (content_id, workload_digest)
order by submission_id
"""

_STATED = """
select distinct content_id, statements.submission_id, gpu, workload_digest, implementation_digest, protocol_digest,
    environment_digest, run_digest
from facts.statements
inner join facts.submissions using (content_id)
semi join facts.definitions using (workload_digest)
anti join facts.runs using (content_id)
"""


def signatures(connection: DuckDBPyConnection) -> dict[str, Signature]:
    query = f"select {', '.join(Signature._fields)} from facts.definitions"
    return {row[0]: Signature._make(row) for row in stream_rows(connection, query)}


def listed_runs(connection: DuckDBPyConnection) -> Iterator[ListedRun]:
    """In order of submission id."""
    return map(ListedRun._make, stream_rows(connection, _LISTED))


def stated_runs(connection: DuckDBPyConnection) -> Iterator[StatedRun]:
    """Republished runs whose suite has become known."""
    return map(StatedRun._make, stream_rows(connection, _STATED))
