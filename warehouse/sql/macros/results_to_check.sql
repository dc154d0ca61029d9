-- The results whose published scores are checked against their latencies: those that count in the ranks, and eligible
-- submissions that are unranked because a later board showed only a worse result for the user, or none (`left_out`).
create or replace macro results_to_check() as table
with listed as (
    select submission_id, published_sol_score as sol_score, latency_ms, published_avg_speedup as avg_speedup from submissions
)

select
    submission_id, definition, gpu, stack_version, collection, user_id, username, is_current, is_below_bound,
    recomputed_sol_score, score_method, latency_ms, avg_speedup, fast_1_count, fast_1_total, sol_score, bounds_id
from core.results
-- avg_speedup comes from the list of submissions. It is stale if a board has since shown another score or latency.
left join listed using (submission_id, sol_score, latency_ms)
left join current_bounds() using (definition, gpu)
where is_current or submission_id in (select submission_id from left_out)
