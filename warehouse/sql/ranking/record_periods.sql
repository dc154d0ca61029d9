-- One row per result that took first place in its group, and for how long. The view adds names to the result ids.
-- Grain: none
-- Storage: table
with changes as (
    select
        happened_at,
        lead(happened_at) over (partition by group_id order by happened_at, cause) as held_until,
        cause,
        results_after[1] as result_id,
        results_before[1] as previous_result_id
    from temp.top_10_changes
    where results_after[1] is distinct from results_before[1]
)

select * from changes where result_id is not null
