-- One row per day, kernel, GPU and stack (evaluator version) with a ranked result: first place at the end of that UTC
-- day, and how far it is from the current speed-of-light bound. The days run from the first result to the last time
-- that the data changed. For progress over several kernels, use `frontier`.
-- Grain: day, definition, gpu, stack_version
-- Storage: view
-- user_id: Who was in first place.
-- published_sol_score: The published score of first place: 0.5 at the scoring baseline, 1 at the bound.
-- latency_ms: The latency of first place, in milliseconds.
-- times_the_bound: latency_ms divided by sol_geomean_ms: 1 at the speed of light. Null without bounds.
-- is_complete: Whether the board is known for certain at the end of that day.
with leading_days as (
    select
        result_id,
        unnest(range(opening.day_number, coalesce(closing.day_number, (select max(day_number) + 1 from core.days))))
            as day_number
    from first_places()
    asof inner join core.days as opening on happened_at <= opening.ends_at
    asof left join core.days as closing on held_until <= closing.ends_at
)

select
    day,
    results.definition,
    results.gpu,
    results.stack_version,
    collection,
    user_id,
    username,
    submission_id,
    sol_score as published_sol_score,
    latency_ms,
    sol_geomean_ms,
    latency_ms / nullif(sol_geomean_ms, 0) as times_the_bound,
    is_complete(doubts, ends_at, ends_at) as is_complete,
    is_below_bound
from leading_days
inner join core.days using (day_number)
inner join core.results using (result_id)
left join core.bounds using (definition, gpu)
left join core.doubts using (group_id)
