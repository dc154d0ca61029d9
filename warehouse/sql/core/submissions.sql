-- One row per submission, with its eligibility, recomputed figures and latency rank. The digests are joined on in
-- the view, from the run under run_workload_digest.
with exact as (
    select submission_id, list_avg(list(recomputed_sol_score order by case_index)) as sol_score
    from core.case_results
    group by submission_id
),

stated as (
    select distinct content_id, workload_digest from facts.statements
),

judged as (
    select
        submission_rows.* exclude (stated_name, stated_run_digest, kernel_id, kernel_name),
        coalesce(user_names.username, stated_name) as username,
        hash(definition, submission_rows.gpu, stack_version) as group_id,
        date_trunc('millisecond', coalesce(finished_at, submitted_at)) as observed_at,
        coalesce(stated.workload_digest, definitions.workload_digest) as run_workload_digest,
        case
            when mode <> 'release' then 'private'
            when type <> 'kernel' then 'collection'
            when status <> 'COMPLETED' then 'not_completed'
            when is_correct is not true then 'incorrect'
            when latency_ms is null or latency_ms <= 0 then 'no_latency'
        end as flaw,
        case
            when is_disqualified then if(stated_run_digest is null, 'disqualified', 'retracted')
            when is_withdrawn then 'withdrawn'
            else flaw
        end as ineligible_reason,
        speedup(latency_ms, bounds.baseline_geomean_ms) as recomputed_speedup,
        coalesce(
            exact.sol_score,
            spread_estimates.sol_score,
            plain_estimate(latency_ms, bounds.baseline_geomean_ms, bounds.sol_geomean_ms)
        ) as recomputed_sol_score,
        exact.sol_score is not null as is_exact,
        nullif(latency_ms, 0) < bounds.sol_geomean_ms as is_below_bound
    from staging.submission_rows
    left join (select user_id, username from core.user_names where valid_to is null) as user_names using (user_id)
    left join (select definition, workload_digest from core.definitions) as definitions using (definition)
    left join core.bounds using (definition, gpu)
    left join exact using (submission_id)
    left join staging.spread_estimates using (submission_id)
    left join stated using (content_id)
),

latency_ranks as (
    select
        submission_id,
        dense_rank() over (
            partition by group_id, hash(run_workload_digest) order by floor(latency_ms * 1e6 + 0.5)
        ) as latency_rank
    from judged
    where ineligible_reason is null
)

select
    judged.* exclude (is_exact),
    case when is_exact then 'exact' when recomputed_sol_score is not null then 'estimate' end as score_method,
    latency_ranks.latency_rank
from judged
left join latency_ranks using (submission_id)
