-- One row per result known only from a board, in the shape of submission_results.
-- Grain: result_id
-- Storage: temporary
with board_groups as (
    select group_id, name as definition, gpu, stack_version from core.boards where scope = 'kernel' and valid_to is null
)

select
    surrogate_id(json_array(kernels.kernel_id, gpu, stack_version, user_id, sol_score, latency_ms)::varchar)
        as result_id,
    definition,
    gpu,
    stack_version,
    group_id,
    user_id as entrant_id,
    user_id,
    users.username,
    sol_score,
    latency_ms,
    plain_estimate(latency_ms, bounds.baseline_geomean_ms, bounds.sol_geomean_ms) as recomputed_sol_score,
    if(recomputed_sol_score is null, null, 'estimate') as score_method,
    speedup(latency_ms, bounds.baseline_geomean_ms) as recomputed_speedup,
    fast_1_count,
    fast_1_total,
    nullif(latency_ms, 0) < bounds.sol_geomean_ms as is_below_bound,
    kernels.collection,
    document,
    is_on_latest as is_on_board,
    is_on_latest as has_board_time,
    coalesce(submitted_at, first_read_at) as submitted_at,
    is_on_latest as is_current,
    board_submission_id
from temp.unmatched_board_results
inner join board_groups using (group_id)
inner join core.kernels using (definition)
inner join temp.users using (user_id)
left join core.bounds using (definition, gpu)
