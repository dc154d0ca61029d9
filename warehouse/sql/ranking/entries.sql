-- One row per entry, which is a result and a span of time in which it was its user's best in the group (a kernel, GPU
-- and version of the evaluation software). Every ranking and record, now and in the past, is read from this timeline.
-- If user A submits 0.70 on day 1 and 0.90 on day 3, and the 0.90 is disqualified on day 5, A has three entries: the
-- 0.70 from day 1 to 3, the 0.90 from day 3 to 5, and the 0.70 again from day 5 on.
-- Grain: group_id, entrant_id, valid_from
-- Storage: table
with candidates as (
    -- A result can never be its user's best if an earlier result of the user scores higher and never ended. Leaving
    -- such results out keeps the join below small.
    select result_id, group_id, entrant_id, submitted_at, ended_at, sol_score, is_on_board, sort_key
    from core.results
    where ended_at is null or ended_at > submitted_at
    window so_far as (partition by group_id, entrant_id order by submitted_at)
    qualify (sol_score < max(if(ended_at is null, sol_score, null)) over so_far) is not true
),

moments as (
    select group_id, entrant_id, submitted_at as moment from candidates
    union
    select group_id, entrant_id, ended_at from candidates where ended_at is not null
),

-- The moments at which a user's best result changes. If several results have the best score, the entry is the result
-- that the latest board shows.
new_bests as (
    select moments.group_id, moments.entrant_id, moment, arg_max(result_id, (sol_score, is_on_board, sort_key)) as best_id
    from moments
    left join candidates
        on moments.group_id = candidates.group_id and moments.entrant_id = candidates.entrant_id
        and moment >= submitted_at and moment < coalesce(ended_at, 'infinity')
    group by moments.group_id, moments.entrant_id, moment
    qualify best_id is distinct from lag(best_id) over (partition by moments.group_id, moments.entrant_id order by moment)
)

select
    group_id,
    entrant_id,
    best_id as result_id,
    moment as valid_from,
    lead(moment) over (partition by group_id, entrant_id order by moment) as valid_to
from new_bests
qualify best_id is not null
