-- One row per result that has ever counted, from a submission or from a board alone. It counts from submitted_at until
-- ended_at, at its newest score. left_out_since is when a board withdrew it. sort_key orders the results of a group
-- without ties, the greater the better.
-- Grain: result_id
-- Storage: table
with latest_boards as (
    select group_id, content_id from core.boards where scope = 'kernel' and valid_to is null
),

-- Sorted apart from the other columns, which takes far less memory. Where our rule sees a tie, the board decides.
sort_keys as (
    select
        result_id,
        row_number() over (
            partition by group_id
            order by rank_order(words.sol_score, words.submitted_at), published.rank desc nulls first,
                submission_id nulls first, user_id, words.latency_ms desc, result_id
        )::integer as sort_key
    from temp.latest_words as words
    left join rows_on('latest_boards') as published using (group_id, user_id)
)

select
    result_id, words.definition, words.gpu, words.stack_version, words.group_id,
    coalesce(new_owner_id, words.entrant_id) as entrant_id, coalesce(new_owner_id, words.user_id) as user_id,
    words.submission_id, words.sol_score, words.latency_ms, words.fast_1_count, words.fast_1_total, words.submitted_at,
    words.document, is_on_board, board_submission_id, sort_key, kernels.collection,
    coalesce(users.username, listed.username) as username,
    coalesce(listed.recomputed_sol_score, plain_estimate(words.latency_ms, baseline_geomean_ms, sol_geomean_ms))
        as recomputed_sol_score,
    coalesce(listed.score_method, if(sol_geomean_ms is null, null, 'estimate')) as score_method,
    speedup(words.latency_ms, baseline_geomean_ms) as recomputed_speedup,
    nullif(words.latency_ms, 0) < sol_geomean_ms as is_below_bound,
    coalesce(words.ended_at, dropped.ended_at) as ended_at,
    coalesce(words.end_cause, dropped.end_cause) as end_cause,
    words.end_cause is null and dropped.end_cause is null as is_current,
    if(dropped.end_cause = 'withdrawal', dropped_at, null) as left_out_since
from temp.latest_words as words
inner join sort_keys using (result_id)
left join temp.dropped_results as dropped using (result_id)
left join temp.users on users.user_id = coalesce(new_owner_id, words.user_id)
left join core.kernels using (definition)
left join core.bounds using (definition, gpu)
left join core.scored_submissions as listed using (submission_id, latency_ms)
