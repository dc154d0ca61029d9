-- One row per result and span in which it was its user's best in the group, by event time, with current scores and
-- names. The rows whose span holds a moment are those of `leaderboard_as_of`. A result has a second span if the one
-- that beat it was disqualified or withdrawn.
-- Grain: definition, gpu, stack_version, user_id, username, valid_from
-- Storage: view
-- valid_from: When it became the user's best: when it was submitted, or when a better one stopped counting.
-- valid_to: When it was beaten by its user, disqualified or withdrawn; null while it stands.
-- is_complete: Whether the group's board is known for certain throughout the span.
with candidates as (
    -- Dropping what lies behind an earlier result that never ended changes no answer, and keeps the join small.
    select
        result_id,
        group_id,
        entrant_id,
        submitted_at,
        ended_at,
        entry_order(sol_score, is_on_board, has_board_time, sort_key) as merit
    from core.results
    where ended_at is null or ended_at > submitted_at
    qualify sol_score >= coalesce(
        max(case when ended_at is null then sol_score end) over (partition by group_id, entrant_id order by submitted_at),
        sol_score
    )
),

moments as (
    select group_id, entrant_id, submitted_at as moment from candidates
    union
    select group_id, entrant_id, ended_at from candidates where ended_at is not null
),

entries as (
    select moments.group_id, moments.entrant_id, moment, arg_max(result_id, merit) as result_id
    from moments
    left join candidates
        on moments.group_id = candidates.group_id and moments.entrant_id = candidates.entrant_id
        and moment >= submitted_at and moment < coalesce(ended_at, 'infinity')
    group by moments.group_id, moments.entrant_id, moment
),

new_entries as (
    select *
    from entries
    qualify result_id is distinct from lag(result_id) over (partition by group_id, entrant_id order by moment)
),

spans as (
    select result_id, moment as valid_from, lead(moment) over (partition by group_id, entrant_id order by moment) as valid_to
    from new_entries
)

select
    results.definition,
    results.gpu,
    results.stack_version,
    user_id,
    username,
    valid_from,
    valid_to,
    submission_id,
    latency_ms,
    sol_score as published_sol_score,
    submitted_at,
    collection,
    complete.definition is not null as is_complete,
    board_submission_id
from spans
inner join core.results using (result_id)
left join core.complete_spans as complete
    on results.definition = complete.definition and results.gpu = complete.gpu
    and results.stack_version = complete.stack_version
    and valid_from >= complete_from and coalesce(valid_to, 'infinity') <= coalesce(complete_until, 'infinity')
