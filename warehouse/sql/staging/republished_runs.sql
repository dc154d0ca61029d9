-- The digests (hashes) that a republisher, a site that copies NVIDIA's results, has stated for a submission. There is
-- one row per version, meaning one distinct set of the submission's field values (content_id). The digests apply to the
-- republisher's own record, and to any version from NVIDIA's API with the same values in the hashed fields. We use them
-- until we have read the kernel's definition and can compute our own.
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

-- A republisher's record keeps the run digest that it states. A version from the API states no digest, and takes the
-- digest of a republisher's record with the same values.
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
    -- A republisher's web page shows only a prefix of the key, which is of no use here.
    min(comparison_key) filter (where regexp_full_match(comparison_key, 'sha256:[0-9a-f]{64}')) as comparison_key
from matches
inner join facts.republished_claims using (run_digest)
group by matches.content_id
