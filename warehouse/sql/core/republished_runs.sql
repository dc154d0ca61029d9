-- One row per version of a submission whose digests a republisher has stated: its own version, and any of the API's
-- with the same hashed values. They stand in until the definition is known.
with hashed as (
    select
        content_id,
        stated_run_digest,
        (submission_id, kernel_name, gpu, stack_version, status, is_correct, sol_score, latency_ms, avg_speedup,
         fast_1_count, fast_1_total, date_trunc('millisecond', coalesce(finished_at, submitted_at))) as figures
    from facts.submissions
    semi join facts.republished_claims using (submission_id)
),

alike as (
    select ours.content_id, min(theirs.content_id) as stated_id
    from hashed as ours
    inner join hashed as theirs on ours.figures is not distinct from theirs.figures
    where theirs.stated_run_digest = coalesce(ours.stated_run_digest, theirs.stated_run_digest)
    group by ours.content_id
)

select
    alike.content_id,
    min(workload_digest) as workload_digest,
    min(implementation_digest) as implementation_digest,
    min(protocol_digest) as protocol_digest,
    min(environment_digest) as environment_digest,
    min(run_digest) as run_digest,
    min(comparison_key) filter (where regexp_full_match(comparison_key, 'sha256:[0-9a-f]{64}')) as comparison_key
from alike
inner join (select content_id as stated_id, stated_run_digest as run_digest from hashed) using (stated_id)
inner join facts.republished_claims using (run_digest)
group by alike.content_id
