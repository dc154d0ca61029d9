-- One row per group and span in which its board is known for certain, from complete_from until just before
-- complete_until. These are -infinity for "from the start" and null for "still". A group without results has spans too,
-- so an empty board that was read is complete, and one that was never read is not.
-- Grain: definition, gpu, stack_version, complete_from
-- Storage: table
with doubts as (
    select group_id, uncertain_from, uncertain_until from temp.uncertain_spans
    union all
    -- Each span ends where a doubt begins, so the last one needs a doubt at the end of time.
    select group_id, 'infinity'::timestamp, 'infinity'::timestamp from temp.possible_groups
),

between_doubts as (
    select group_id, coalesce(max(uncertain_until) over earlier, '-infinity') as complete_from, uncertain_from
    from doubts
    window earlier as (partition by group_id order by uncertain_from rows between unbounded preceding and 1 preceding)
)

select definition, gpu, stack_version, complete_from, nullif(uncertain_from, 'infinity') as complete_until
from between_doubts
inner join temp.possible_groups using (group_id)
where complete_from < uncertain_from
order by definition, gpu, stack_version, complete_from
