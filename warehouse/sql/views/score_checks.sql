-- One row per submission that is correct and has a latency, with the interval in which its SOL score must lie under the
-- current bounds (the latencies that score 0.5 and 1). The interval comes from the row's other figures, never from the
-- score. It is computed at query time, so a filter on the submission, definition or user makes the query faster.
-- Grain: submission_id
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- score_low: The lowest possible score. Null without bounds, or if no per-case timings could give the row's figures.
-- score_high: The highest possible score. Equal to score_low where the timing of each case (input shape) is known.
-- is_possible: False if no timings give the published figures, up to rounding. Null without bounds.
with runs as (
    select
        submission_id, definition, gpu, stack_version, user_id, username, latency_ms, avg_speedup, fast_1_count,
        fast_1_total, sol_score, bounds_id
    from core.scored_submissions
    left join current_bounds() using (definition, gpu)
    where has_result
)

select * from score_intervals('runs')
