-- One row per result that counts in the ranks, with the interval in which its SOL score must lie, given its published
-- figures and today's speed-of-light bounds. A result known only from a board has no average speedup, so its interval
-- is wider. Intervals are computed at query time, so filtering by submission, definition or user makes a query faster.
-- Grain: submission_id, definition, gpu, stack_version, user_id, published_sol_score
-- Storage: view
-- score_low: The lowest possible score. Null without bounds, or if no per-case timings could give the row's figures.
-- score_high: The highest possible score. Equal to score_low where the timing of each case (input shape) is known.
-- is_possible: False if no timings give the published figures, up to rounding. Null without bounds.
with runs as (
    select * from results_to_check() where is_current
)

select * from score_intervals('runs')
