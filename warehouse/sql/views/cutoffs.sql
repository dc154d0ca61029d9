-- One row per kernel, GPU and stack (evaluator version): the scores needed for a place, and the age of the record.
-- Grain: definition, gpu, stack_version
-- Storage: view
-- entrants: How many users are ranked.
-- first_sol_score: The published score of first place.
-- fifth_sol_score: The published score of fifth place; null with fewer entrants.
-- tenth_sol_score: The published score of tenth place; null with fewer entrants.
-- median_sol_score: The median of the entrants' published scores.
-- first_latency_ms: The latency of first place, in milliseconds.
-- first_user_id: Who is in first place.
-- first_username: That user's current name.
-- record_submitted_at: When the result in first place was submitted.
-- record_age_days: UTC days from record_submitted_at to the last read that changed anything in the warehouse.
-- is_below_bound: Whether the latency of first place is under the geometric mean of the speed-of-light bounds.
select
    definition,
    gpu,
    stack_version,
    min(collection) as collection,
    count(*) as entrants,
    min(published_sol_score) filter (where rank = 1) as first_sol_score,
    min(published_sol_score) filter (where rank = 5) as fifth_sol_score,
    min(published_sol_score) filter (where rank = 10) as tenth_sol_score,
    median(published_sol_score) as median_sol_score,
    min(latency_ms) filter (where rank = 1) as first_latency_ms,
    min(user_id) filter (where rank = 1) as first_user_id,
    min(username) filter (where rank = 1) as first_username,
    min(submitted_at) filter (where rank = 1) as record_submitted_at,
    date_diff('day', record_submitted_at, greatest(record_submitted_at, (select max(read_at) from facts.reads)))
        as record_age_days,
    bool_and(is_complete) as is_complete,
    bool_or(is_below_bound) filter (where rank = 1) as is_below_bound
from leaderboard
group by definition, gpu, stack_version
