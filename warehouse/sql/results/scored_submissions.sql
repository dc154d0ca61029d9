-- One row per submission, with its recomputed figures and latency rank. To get its digests (content hashes), join
-- facts.runs by content_id and run_workload_digest.
-- Grain: submission_id
-- Storage: table
with submissions as not materialized (
    -- A submission is reinstated if we saw it on a board later than we last saw it in the API's list of submissions.
    -- The board then wins: it gives the owner, and cancels any disqualification or withdrawal that the list showed.
    select * exclude (is_reinstated, owner_id) replace (
        coalesce(owner_id, user_id) as user_id,
        if(is_reinstated, null, ineligible_reason) as ineligible_reason,
        is_disqualified and is_reinstated is null as is_disqualified,
        is_withdrawn and is_reinstated is null as is_withdrawn,
        if(is_reinstated, null, disqualified_at) as disqualified_at,
        if(is_reinstated, null, disqualification_reason) as disqualification_reason,
        if(is_reinstated, null, disqualification_source) as disqualification_source
    )
    from temp.current_submissions
    left join (select submission_id, user_id as owner_id, true as is_reinstated from temp.latest_reads where is_board_newer)
        using (submission_id)
),

exact as (
    select submission_id, list_avg(list(recomputed_sol_score order by case_index)) as sol_score
    from core.scored_cases
    group by submission_id
),

latency_ranks as (
    select
        submission_id,
        dense_rank() over (
            partition by group_id, run_workload_digest order by floor(latency_ms * 1e6 + 0.5)
        ) as latency_rank
    from submissions
    where ineligible_reason is null
)

select
    submissions.* exclude (stated_name, stated_at, last_rankable, first_scored_at, last_scored_at),
    coalesce(users.username, stated_name) as username,
    has_result(type, status, is_correct, latency_ms) as has_result,
    date_trunc('millisecond', coalesce(finished_at, submitted_at)) as observed_at,
    speedup(latency_ms, bounds.baseline_geomean_ms) as recomputed_speedup,
    coalesce(
        exact.sol_score,
        spread_estimates.sol_score,
        plain_estimate(latency_ms, bounds.baseline_geomean_ms, bounds.sol_geomean_ms)
    ) as recomputed_sol_score,
    case
        when exact.sol_score is not null then 'exact'
        when recomputed_sol_score is not null then 'estimate'
    end as score_method,
    nullif(latency_ms, 0) < bounds.sol_geomean_ms as is_below_bound,
    latency_ranks.latency_rank
from submissions
left join temp.users using (user_id)
left join core.bounds using (definition, gpu)
left join exact using (submission_id)
left join temp.spread_estimates using (submission_id)
left join latency_ranks using (submission_id)
