-- The results whose scores checked_scores tests: those that count in the ranks, and those in the view `left_out`.
create or replace macro results_to_check() as table
with listed as (
    select submission_id, published_sol_score as sol_score, latency_ms, published_avg_speedup as avg_speedup from submissions
)

select
    submission_id, definition, gpu, stack_version, collection, user_id, username, is_current, is_below_bound,
    recomputed_sol_score, score_method, latency_ms, avg_speedup, fast_1_count, fast_1_total, sol_score, bounds_id
from core.results
-- Only a submission has a speedup. It is out of date if a board has since shown another score or latency.
left join listed using (submission_id, sol_score, latency_ms)
left join current_bounds() using (definition, gpu)
where is_current or submission_id in (select submission_id from left_out)
