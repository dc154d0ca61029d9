-- One row per version of a submission whose digests a republisher has stated: the republished version itself, and any
-- of the API's with the same hashed values. These digests are used until the definition is known and ours exist.
-- Grain: content_id
-- Storage: table
with versions as (
    select
        content_id,
        stated_run_digest,
        (submission_id, kernel_name, gpu, stack_version, status, is_correct, sol_score, latency_ms, avg_speedup,
         fast_1_count, fast_1_total, date_trunc('millisecond', coalesce(finished_at, submitted_at))) as hashed_values
    from facts.submissions
    semi join facts.republished_claims using (submission_id)
),

-- A republished version matches only its own digest, and one from the API matches any.
matches as (
    select versions.content_id, arg_min(republished.stated_run_digest, republished.content_id) as run_digest
    from versions
    inner join versions as republished on versions.hashed_values is not distinct from republished.hashed_values
    where republished.stated_run_digest = coalesce(versions.stated_run_digest, republished.stated_run_digest)
    group by versions.content_id
)

select
    matches.content_id,
    min(workload_digest) as workload_digest,
    min(implementation_digest) as implementation_digest,
    min(protocol_digest) as protocol_digest,
    min(environment_digest) as environment_digest,
    min(run_digest) as run_digest,
    -- A page shows only a prefix of the key.
    min(comparison_key) filter (where regexp_full_match(comparison_key, 'sha256:[0-9a-f]{64}')) as comparison_key
from matches
inner join facts.republished_claims using (run_digest)
group by matches.content_id
