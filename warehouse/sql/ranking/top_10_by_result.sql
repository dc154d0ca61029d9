-- One row per moment at which a contender arrived or left, with the group's top 10 before and after it.
-- Grain: group_id, happened_at
-- Storage: temporary
with moves as (
    select group_id, submitted_at as happened_at, 'new_result' as cause, result_id, sort_key from temp.contenders
    union all
    select group_id, ended_at, end_cause, result_id, sort_key from temp.contenders where ended_at is not null
),

-- Of several moves at one moment, that of the best result is named as the cause.
moments as (
    select group_id, happened_at, arg_max(cause, sort_key) as cause, arg_max(result_id, sort_key) as cause_result_id
    from moves
    group by group_id, happened_at
),

bests as (
    select
        moments.group_id,
        moments.happened_at,
        max(contenders.sort_key) as sort_key,
        arg_max(contenders.result_id, contenders.sort_key) as result_id,
        contenders.entrant_id
    from moments
    inner join temp.contenders on moments.group_id = contenders.group_id
    where contenders.submitted_at <= moments.happened_at
        and (contenders.ended_at is null or contenders.ended_at > moments.happened_at)
    group by moments.group_id, moments.happened_at, contenders.entrant_id
),

tops as (
    select
        group_id,
        happened_at,
        arg_max(entrant_id, sort_key, 10) as entrants,
        arg_max(result_id, sort_key, 10) as results
    from bests
    group by group_id, happened_at
)

select
    group_id,
    happened_at,
    cause,
    cause_result_id,
    lag(entrants) over timeline as entrants_before,
    lag(results) over timeline as results_before,
    entrants as entrants_after,
    results as results_after
from moments
left join tops using (group_id, happened_at)
window timeline as (partition by group_id order by happened_at)
