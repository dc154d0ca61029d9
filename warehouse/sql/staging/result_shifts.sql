-- One row per moment at which a contender arrived or left, with the group's top 10 before and after it.
with moves as (
    select group_id, submitted_at as happened_at, 'new_result' as cause, result_id, strength from staging.contenders
    union all
    select group_id, ended_at, end_cause, result_id, strength from staging.contenders where ended_at is not null
),

moments as (
    select group_id, happened_at, arg_max(cause, strength) as cause, arg_max(result_id, strength) as cause_result_id
    from moves
    group by group_id, happened_at
),

bests as (
    select
        moments.group_id,
        moments.happened_at,
        max(contenders.strength) as strength,
        arg_max(contenders.result_id, contenders.strength) as result_id,
        contenders.entrant
    from moments
    inner join staging.contenders on moments.group_id = contenders.group_id
    where contenders.submitted_at <= moments.happened_at
        and (contenders.ended_at is null or contenders.ended_at > moments.happened_at)
    group by moments.group_id, moments.happened_at, contenders.entrant
),

tops as (
    select group_id, happened_at, arg_max(entrant, strength, 10) as entrants, arg_max(result_id, strength, 10) as results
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
