-- One row per result that has ever counted in the ranks. A result is a rankable submission, or a board's row that
-- matches no known submission. It counts from submitted_at until ended_at, at its latest score throughout.
-- left_out_since is when a board first omitted the result, if that is why it counts as withdrawn. sort_key orders the
-- results for one kernel, GPU and stack (version of NVIDIA's evaluator) without ties; the best has the greatest key.
-- Grain: result_id
-- Storage: table
with sort_keys as (
    -- Sorting only these few columns takes far less memory. Ties in score and time follow the published rank.
    select
        result_id,
        row_number() over (
            partition by group_id
            order by rank_order(latest_read.sol_score, latest_read.submitted_at), published.rank desc nulls first,
                submission_id nulls first, user_id, latest_read.latency_ms desc, result_id
        )::integer as sort_key
    from temp.latest_reads as latest_read
    left join board_rows_at('kernel', null::timestamp) as published using (group_id, user_id)
)

select
    result_id, latest_read.definition, latest_read.gpu, latest_read.stack_version, latest_read.group_id,
    coalesce(new_owner_id, latest_read.entrant_id) as entrant_id, coalesce(new_owner_id, latest_read.user_id) as user_id,
    latest_read.submission_id, latest_read.sol_score, latest_read.latency_ms, latest_read.fast_1_count, latest_read.fast_1_total, latest_read.submitted_at,
    latest_read.document, is_on_board, board_submission_id, sort_key, kernels.collection,
    coalesce(users.username, listed.username) as username,
    coalesce(listed.recomputed_sol_score, plain_estimate(latest_read.latency_ms, baseline_geomean_ms, sol_geomean_ms))
        as recomputed_sol_score,
    coalesce(listed.score_method, if(sol_geomean_ms is null, null, 'estimate')) as score_method,
    speedup(latest_read.latency_ms, baseline_geomean_ms) as recomputed_speedup,
    nullif(latest_read.latency_ms, 0) < sol_geomean_ms as is_below_bound,
    coalesce(latest_read.ended_at, dropped.ended_at) as ended_at,
    coalesce(latest_read.end_cause, dropped.end_cause) as end_cause,
    latest_read.end_cause is null and dropped.end_cause is null as is_current,
    if(dropped.end_cause = 'withdrawal', dropped_at, null) as left_out_since
from temp.latest_reads as latest_read
inner join sort_keys using (result_id)
left join temp.dropped_results as dropped using (result_id)
left join temp.users on users.user_id = coalesce(new_owner_id, latest_read.user_id)
left join core.kernels using (definition)
left join core.bounds using (definition, gpu)
left join core.scored_submissions as listed using (submission_id, latency_ms)
