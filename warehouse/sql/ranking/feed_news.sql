-- The events that this build adds to the feed, in their order: causes come before the ranks that they move.
-- Grain: position
-- Storage: table
with earlier as not materialized (
    select * from temp.previous_state
),

latest as not materialized (
    select * from core.feed_state
),

new_definitions as (
    select 1 as step, 'new_definition' as kind, definition_id, definition, collection
    from temp.followed_kernels
    where is_new
),

new_stacks as (
    select distinct 2 as step, 'new_stack' as kind, stack_version
    from temp.rank_news
    where stack_order(stack_version)
        > (select max(stack_order(stack_version)) from earlier where subject = 'rank')
),

spelt_moves as (
    select
        *,
        concat_ws(
            ', and ',
            'the speed-of-light bound ' || spell_moves(bound_changes),
            'the scoring baseline ' || spell_moves(baseline_changes)
        ) as moves
    from temp.followed_kernels
    where not is_first_read
),

moved_bounds as (
    select
        3 as step,
        'bound_moved' as kind,
        definition_id,
        definition,
        collection,
        gpu,
        concat('Over its ', len(bound_changes), ' cases, ', moves, '.') as remark
    from spelt_moves
    left join (select definition, gpu from core.bounds) using (definition)
    where moves <> ''
),

renames as (
    select 4 as step, 'rename' as kind, user_id, latest.username, earlier.username as previous_username
    from latest
    inner join earlier using (subject, user_id)
    where subject = 'user' and latest.username <> earlier.username
        and (select max(read_level) from latest) is not distinct from (select max(read_level) from earlier)
),

-- One that was gone when we first saw it is history, unless it went after its kernel's boards last changed.
removals as (
    select
        5 as step,
        latest.state as kind,
        latest.definition_id,
        latest.definition,
        latest.collection,
        latest.gpu,
        latest.stack_version,
        latest.user_id,
        latest.username,
        -- The id of a result known only from a board is negative, and means nothing to others.
        if(latest.result_id >= 0, latest.result_id, null) as submission_id,
        latest.sol_score,
        latest.remark
    from latest
    left join (select result_id, state from earlier where subject = 'result') as known using (result_id)
    left join temp.followed_kernels as kernels on latest.definition_id = kernels.definition_id
    where latest.subject = 'result'
        and latest.state in ('disqualification', 'withdrawal')
        and kernels.is_first_read is not true
        and case
            when known.state is null then latest.happened_at > kernels.last_board_at
            else known.state not in (latest.state, 'disqualification')
        end
),

-- A result that no board ever showed is missed only while its user has no better one, so it may seem to go again.
-- That is news only if it had come back to the board.
repeated_withdrawals as (
    select 'withdrawal' as kind, *
    from temp.announced_withdrawals
    anti join (select * from earlier where subject = 'rank') using (definition_id, user_id, sol_score)
),

new_removals as (
    select *
    from removals
    anti join repeated_withdrawals as told
        on (removals.kind, removals.definition_id, removals.user_id, removals.submission_id, removals.sol_score)
        is not distinct from (told.kind, told.definition_id, told.user_id, told.submission_id, told.sol_score)
),

ranks as (
    select 6 as step, 'record' as kind, *
    from temp.rank_news
    where definition_id is not null and rank = 1 and (previous_rank is distinct from 1 or cause <> 'rescore')
    union all
    select if(definition_id is null, 7, 6), 'rank_changed', *
    from temp.rank_news
    where rank is distinct from previous_rank
),

news as (
    select * from ranks
    union all by name select * from new_definitions
    union all by name select * from new_stacks
    union all by name select * from moved_bounds
    union all by name select * from renames
    union all by name select * from new_removals
)

select
    row_number() over (
        order by step, definition_id, collection, gpu, stack_version, rank, previous_rank, kind desc, user_id, username,
            submission_id, sol_score
    ) as position,
    * exclude (step)
from news
