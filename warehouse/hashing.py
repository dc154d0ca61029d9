"""Give digests to the submissions that lack them under some version of their definition, whichever came first.

The runs of a group differ in a few places only. So the caller supplies each group's manifests as canonical templates,
and DuckDB fills in and hashes them.
"""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from schemas.canonical import canonical_json
from warehouse.loading import Staging

METRICS = ("avg_speedup", "fast_1_count", "fast_1_total", "latency_ms", "sol_score")  # In canonical order.
IMPLEMENTATION_HOLES = ("version",)
RUN_HOLES = ("implementation", "observed_at", "external_id", "metrics", "latency_ns")


class Signature(NamedTuple):
    """What a run's manifests take from a definition."""

    workload_digest: str
    operation_digest: str
    dtypes: list[str]
    correctness: str


class RunGroup(NamedTuple):
    workload_digest: str
    definition: str
    gpu: str
    stack_version: str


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
_FIND = f"""
attach ':memory:' as hashing;

create table hashing.unhashed as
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
    where stated_run_digest is null and type <> 'collection' and status = 'COMPLETED' and is_correct and latency_ms > 0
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
    coalesce(finished_at, submitted_at) as observed_at, {", ".join(METRICS)}
from pairs anti join facts.runs using (content_id, workload_digest);

create table hashing.run_templates (
    workload_digest varchar, definition varchar, gpu varchar, stack_version varchar, operation_digest varchar,
    protocol_digest varchar, environment_digest varchar, comparison_key varchar, implementation varchar[], run varchar[]
);
create table hashing.odd_metrics (content_id bigint, metrics varchar);
"""

# With at most six decimals and fifteen digits, a number's canonical spelling is its plain one. The source sends no
# others; should it, they are left to the canonical JSON library.
_IS_PLAIN = " and ".join(
    f"({name} is null or ({name} < 1e9 and round({name} * 1e6) / 1e6 = {name}))" for name in METRICS
)
_PLAIN_METRICS = ", ".join(
    f"""'"{name}":' || rtrim(rtrim(try_cast({name} as decimal(18, 6))::varchar, '0'), '.')""" for name in METRICS
)

_HASH = f"""
create table hashing.hashed as
with implementations as (
    select *, concat(implementation[1], '"submission-', submission_id, '"', implementation[2]) as implementation_text
    from hashing.unhashed inner join hashing.run_templates using ({", ".join(RunGroup._fields)})
),
runs as (
    select
        *,
        'sha256:' || sha256(implementation_text) as implementation_digest,
        concat(
            run[1], '"', implementation_digest, '"',
            run[2], strftime(observed_at, '"%Y-%m-%dT%H:%M:%S.%gZ"'),
            run[3], '"', submission_id, '"',
            run[4], coalesce(odd_metrics.metrics, '{{' || concat_ws(',', {_PLAIN_METRICS}) || '}}'),
            run[5], floor(latency_ms * 1e6 + 0.5)::bigint,
            run[6]
        ) as run_text
    from implementations left join hashing.odd_metrics using (content_id)
)
select
    content_id, submission_id, operation_digest, workload_digest, protocol_digest, environment_digest, comparison_key,
    implementation_text, implementation_digest, run_text, 'sha256:' || sha256(run_text) as run_digest
from runs;

-- Only versions of one submission can share a manifest, so only those need the costly `distinct`.
insert into facts.manifests by name
with manifests as not materialized (
    select
        submission_id,
        unnest([implementation_digest, run_digest]) as digest,
        unnest(['ImplementationRevision', 'BenchmarkRun']) as kind,
        unnest([implementation_text, run_text]) as canonical
    from hashing.hashed
),
repeated as (
    select submission_id from hashing.unhashed group by submission_id having count(*) > 1
)
select * from (
    select * from manifests anti join repeated using (submission_id)
    union all
    select distinct * from manifests semi join repeated using (submission_id)
) anti join facts.manifests using (digest);

insert into facts.runs
select content_id, operation_digest, workload_digest, implementation_digest, protocol_digest, environment_digest,
    run_digest, comparison_key
from hashing.hashed;

detach hashing;
"""

_STATED = """
select distinct content_id, republished_claims.submission_id, gpu, workload_digest, implementation_digest, protocol_digest,
    environment_digest, run_digest
from facts.republished_claims
inner join facts.submissions using (content_id)
semi join facts.definitions using (workload_digest)
anti join facts.runs using (content_id)
"""


def signatures(connection: DuckDBPyConnection) -> dict[str, Signature]:
    rows = connection.execute(f"select {', '.join(Signature._fields)} from facts.definitions").fetchall()
    return {row[0]: Signature._make(row) for row in rows}


def stated_runs(connection: DuckDBPyConnection) -> list[StatedRun]:
    """Republished runs whose suite has become known."""
    return [StatedRun._make(row) for row in connection.execute(_STATED).fetchall()]


def find_unhashed(connection: DuckDBPyConnection) -> list[RunGroup]:
    """The groups that have listed runs to hash. Stage a `hashing.run_templates` row for each, then call `hash_runs`."""
    groups = connection.execute(
        f"{_FIND} select distinct {', '.join(RunGroup._fields)} from hashing.unhashed"
    ).fetchall()
    return [RunGroup._make(row) for row in groups]


def hash_runs(connection: DuckDBPyConnection, staging: Staging) -> None:
    odd = connection.execute(
        f"select distinct content_id, {', '.join(METRICS)} from hashing.unhashed where not ({_IS_PLAIN})"
    )
    for content_id, *values in odd.fetchall():
        metrics = {name: value for name, value in zip(METRICS, values, strict=True) if value is not None}
        staging.add("hashing.odd_metrics", {"content_id": content_id, "metrics": canonical_json(metrics).decode()})
    staging.load_into(connection)
    connection.execute(_HASH)
