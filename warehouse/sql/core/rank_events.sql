-- One row per user whose place in a group's top 10 changed at a moment. The view adds names to the result ids.
with places as (
    select *, unnest(list_distinct(list_concat(entrants_before, entrants_after))) as entrant
    from staging.shifts
),

moves as (
    select
        *,
        list_position(entrants_before, entrant) as previous_rank,
        list_position(entrants_after, entrant) as rank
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
