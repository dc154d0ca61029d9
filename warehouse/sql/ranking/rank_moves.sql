-- One row per user whose place in a group's top 10 changed at a moment. The view adds names to the result ids.
-- Grain: none
-- Storage: table
with places as (
    select *, unnest(list_distinct(list_concat(entrants_before, entrants_after))) as entrant_id
    from temp.top_10_changes
),

moves as (
    select
        *,
        list_position(entrants_before, entrant_id) as previous_rank,
        list_position(entrants_after, entrant_id) as rank
    from places
)

select
    happened_at,
    cause,
    cause_result_id,
    coalesce(results_after[rank], results_before[previous_rank]) as result_id,
    previous_rank,
    rank
from moves
where previous_rank is distinct from rank
