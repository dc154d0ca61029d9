-- The timeline: one row per result and span in which it was its user's best in the group. Every board, record and
-- standing, now and in the past, is read from here.
-- Grain: group_id, entrant_id, valid_from
-- Storage: table
with candidates as (
    -- Dropping what lies behind an earlier result that never ended changes no answer, and keeps the join small.
    select result_id, group_id, entrant_id, submitted_at, ended_at, sol_score, is_on_board, sort_key
    from core.results
    where ended_at is null or ended_at > submitted_at
    qualify sol_score >= coalesce(
        max(if(ended_at is null, sol_score, null)) over (partition by group_id, entrant_id order by submitted_at),
        sol_score
    )
),

moments as (
    select group_id, entrant_id, submitted_at as moment from candidates
    union
    select group_id, entrant_id, ended_at from candidates where ended_at is not null
),

-- Among a user's equal scores, the entry is the one that the latest board shows.
bests as (
    select moments.group_id, moments.entrant_id, moment, arg_max(result_id, (sol_score, is_on_board, sort_key)) as result_id
    from moments
    left join candidates
        on moments.group_id = candidates.group_id and moments.entrant_id = candidates.entrant_id
        and moment >= submitted_at and moment < coalesce(ended_at, 'infinity')
    group by moments.group_id, moments.entrant_id, moment
),

new_bests as (
    select *
    from bests
    qualify result_id is distinct from lag(result_id) over (partition by group_id, entrant_id order by moment)
)

select
    group_id,
    entrant_id,
    result_id,
    moment as valid_from,
    lead(moment) over (partition by group_id, entrant_id order by moment) as valid_to
from new_bests
qualify result_id is not null
