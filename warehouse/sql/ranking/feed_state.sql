-- All that the feed reports changes of, and nothing private. The next build compares its own with this one.
-- A `kernel` has its bounds, when a board of it last changed, and a read_level: 0 if none of its boards has been read,
-- 1 if only from files, 2 if live. A `rank` is on a board, or in standings if it has no definition. A `result` is
-- eligible, ineligible, or gone by a disqualification or a withdrawal. A `stack` is `read` if it has a board.
-- Grain: none
-- Storage: table
with board_reads as (
    select name as definition, max(if(origin = 'live', 2, 1)) as read_level, max(valid_from) as happened_at
    from core.boards
    where scope = 'kernel'
    group by name
),

case_lists as (
    select definition, list(sol_ms order by case_index) as sol_ms, list(baseline_ms order by case_index) as baseline_ms
    from core.current_cases
    group by definition
),

public_submissions as not materialized (
    select * from core.scored_submissions where not is_private
),

result_states as not materialized (
    select
        submission_id as result_id,
        case
            when ineligible_reason = 'disqualified' then 'disqualification'
            when ineligible_reason in ('retracted', 'withdrawn') then 'withdrawal'
            when submission_id in (select result_id from core.results where is_contradicted) then 'withdrawal'
            when ineligible_reason is null then 'eligible'
            else 'ineligible'
        end as state,
        definition,
        gpu,
        stack_version,
        user_id,
        username,
        sol_score,
        disqualified_at as happened_at,
        disqualification_reason as remark
    from public_submissions
    union all by name
    select
        result_id,
        if(is_contradicted, 'withdrawal', 'eligible') as state,
        definition,
        gpu,
        stack_version,
        user_id,
        username,
        sol_score
    from core.results
    where submission_id is null
),

public_users as (
    select user_id from public_submissions
    union select user_id from core.results
    union select user_id from core.collection_ranks
),

things as (
    select
        'kernel' as subject,
        kernel_id as definition_id,
        definition,
        collection,
        if(is_listed, 'listed', null) as state,
        coalesce(read_level, 0) as read_level,
        happened_at,
        sol_ms,
        baseline_ms
    from core.kernels
    left join board_reads using (definition)
    left join case_lists using (definition)
    union all by name
    select
        'rank' as subject, kernel_id as definition_id, definition, kernels.collection, gpu, stack_version, user_id,
        username, rank, submission_id as result_id, published_sol_score as sol_score, submitted_at as happened_at,
        is_complete
    from core.current_ranks
    inner join core.kernels using (definition)
    union all by name
    select 'rank' as subject, collection, gpu, stack_version, user_id, username, rank, sol_score, is_complete
    from core.collection_ranks
    where rank is not null
    union all by name
    -- Most results stand, and of those the id is enough.
    select 'result' as subject, result_id, state from result_states where state in ('eligible', 'ineligible')
    union all by name
    select 'result' as subject, kernel_id as definition_id, collection, result_states.*
    from result_states
    left join core.kernels using (definition)
    where state in ('disqualification', 'withdrawal')
    union all by name
    select 'user' as subject, user_id, username
    from core.name_periods
    semi join public_users using (user_id)
    where valid_to is null
    union all by name
    select distinct 'stack' as subject, stack_version, 'read' as state from core.boards where scope = 'kernel'
)

select
    subject, definition_id, definition, collection, gpu, stack_version, user_id, username, rank, result_id, sol_score,
    happened_at, state, remark, is_complete, read_level, sol_ms, baseline_ms
from things
