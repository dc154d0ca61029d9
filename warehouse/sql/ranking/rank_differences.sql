-- One row per user whose rank or entry, on a board or in standings, differs from the previous state. `cause` says why
-- the user's own entry on a board changed, and is null if it did not.
-- Grain: definition_id, collection, gpu, stack_version, user_id, username
-- Storage: temporary
with sides as (
    select *, false as is_latest from temp.previous_state where subject = 'rank'
    union all by name
    select *, true as is_latest from core.feed_state where subject = 'rank'
),

-- A kernel may be renamed or change its collection, and a user may be renamed, so only ids tell them apart.
keyed as (
    select
        *,
        coalesce(definition_id::varchar, 'standings of ' || collection) as board,
        coalesce(user_id::varchar, 'named ' || username) as entrant
    from sides
),

earlier as (select * from keyed where not is_latest),

latest as (select * from keyed where is_latest),

paired as (
    select
        board,
        gpu,
        stack_version,
        coalesce(latest.definition_id, earlier.definition_id) as definition_id,
        coalesce(latest.definition, earlier.definition) as definition,
        coalesce(latest.collection, earlier.collection) as collection,
        coalesce(latest.user_id, earlier.user_id) as user_id,
        coalesce(latest.username, earlier.username) as username,
        earlier.rank as previous_rank,
        latest.rank,
        earlier.result_id as previous_submission_id,
        latest.result_id as submission_id,
        earlier.sol_score as previous_sol_score,
        latest.sol_score,
        coalesce(latest.is_complete, earlier.is_complete) as is_complete,
        -- A result that was known only from a board is the same one when its submission turns up.
        coalesce(latest.result_id = earlier.result_id, latest.happened_at = earlier.happened_at, false) as is_same_result
    from earlier
    full join latest using (board, gpu, stack_version, entrant)
    where latest.rank is distinct from earlier.rank
        or latest.sol_score is distinct from earlier.sol_score
        or latest.result_id <> earlier.result_id
        or (latest.happened_at <> earlier.happened_at and (latest.result_id is null or earlier.result_id is null))
),

known_results as (
    select result_id from temp.previous_state where subject = 'result' and state = 'eligible'
),

current_results as (
    select result_id, state from core.feed_state where subject = 'result'
)

select
    paired.* exclude (previous_submission_id, is_same_result),
    case
        when definition_id is null then null
        when previous_rank is null then 'new_result'
        when is_same_result then if(sol_score = previous_sol_score, null, 'rescore')
        when sol_score >= previous_sol_score and known_results.result_id is null then 'new_result'
        when replaced.state = 'disqualification' then 'disqualification'
        when replaced.state = 'eligible' and rank is not null then 'rescore'
        else 'withdrawal'
    end as cause
from paired
left join known_results on paired.submission_id = known_results.result_id
left join current_results as replaced on paired.previous_submission_id = replaced.result_id
