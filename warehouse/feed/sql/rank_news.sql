-- One row per difference in ranks that is to be announced, or is on hold until lost API replies are fetched again. Each
-- row names who caused it: the user, if a change of the user's own result explains the move. Otherwise a fall is put
-- down to the best placed user who passed this user, and a rise to the best placed user who dropped behind.
-- Grain: board, gpu, stack_version, entrant
with read_stacks as (
    select stack_version from {previous}.core.boards where scope = 'kernel'
    union
    select stack_version from announced_ranks where preference = 1
),

-- A stack is a version of NVIDIA's evaluation software. Ranks are announced on stacks that were known before, and on
-- newer stacks. The results on an older stack that we only now discover are not news.
followed_stacks as (
    select distinct stack_version
    from rank_differences
    where stack_version in (select stack_version from read_stacks)
        or stack_order(stack_version) > (select max(stack_order(stack_version)) from read_stacks)
),

on_boards as (
    select
        differences.* replace (kernels.collection as collection),
        definition,
        list_distinct(list_concat(collections, earlier_collections, ['all'])) as counted_in,
        -- is_waiting is null if the new warehouse lacks the kernel altogether, because the archive lost its replies.
        coalesce(is_waiting, true) as is_on_hold,
        coalesce(is_followed, false) and stack_version in (select stack_version from followed_stacks) as is_news
    from rank_differences as differences
    left join followed_kernels as kernels using (definition_id)
    where definition_id is not null
),

counted as (
    select * exclude (collection), unnest(counted_in) as collection from on_boards
),

-- A collection's standings are on hold if any of its changed boards is. They are news only if all its changed boards
-- are news. So reading a kernel for the first time, which is not news, causes no events in the standings either.
standings_flags as (
    select collection, gpu, stack_version, bool_or(is_on_hold) as is_on_hold, bool_and(is_news) as is_news
    from counted
    group by all
),

greatest_moves as (
    select
        collection,
        gpu,
        stack_version,
        entrant,
        arg_max(cause, (abs(coalesce(sol_score, 0) - coalesce(previous_sol_score, 0)), definition_id)) as cause
    from counted
    where cause is not null
    group by all
),

differences as (
    select * exclude (counted_in) from on_boards
    union all by name
    select
        standings.* replace (greatest_moves.cause as cause),
        coalesce(standings_flags.is_on_hold, exists (select * from on_boards where is_on_hold)) as is_on_hold,
        coalesce(standings_flags.is_news, exists (select * from followed_kernels where is_followed))
            and stack_version in (select stack_version from followed_stacks) as is_news
    from rank_differences as standings
    left join standings_flags using (collection, gpu, stack_version)
    left join greatest_moves using (collection, gpu, stack_version, entrant)
    where definition_id is null
),

placed as (
    select
        *,
        row_number() over (order by definition_id, collection, gpu, stack_version, rank, previous_rank) as position,
        coalesce(previous_rank, 'infinity'::double) as before,
        coalesce(rank, 'infinity'::double) as after,
        cause is not null and (
            rank is not distinct from previous_rank
            or (after < before) = (coalesce(sol_score, -1) >= coalesce(previous_sol_score, -1))
        ) as is_self_caused
    from differences
    where is_news or is_on_hold
),

movers as (
    select moved.position, arg_min(mover, mover.position) as mover
    from placed as moved
    inner join (select * from placed where cause is not null) as mover using (board, gpu, stack_version)
    where not moved.is_self_caused and not moved.is_corrected and if(
        moved.after > moved.before,
        mover.before > moved.before and mover.after < moved.after,
        mover.before < moved.before and mover.after > moved.after
    )
    group by moved.position
),

below_bound as (
    select board_key(definition_id, null) as board, gpu, stack_version, entrant_key(user_id, username) as entrant
    from leaderboard
    inner join new_kernels using (definition)
    where is_below_bound
    union all
    select board_key(null, collection), gpu, stack_version, entrant_key(user_id, username)
    from standings
    where below_bound_count > 0
)

select
    position, is_on_hold, announced, definition_id, placed.definition, placed.collection, placed.gpu, placed.stack_version,
    user_id, username, previous_rank, rank, submission_id, sol_score,
    if(definition_id is null, coalesce(standings.is_complete, true), boards.is_complete) as is_complete,
    case when is_corrected then 'correction' when is_self_caused then placed.cause else mover.cause end as cause,
    if(is_self_caused, user_id, mover.user_id) as caused_by_user_id,
    if(is_self_caused, username, mover.username) as caused_by_username,
    (board, placed.gpu, placed.stack_version, entrant) in (select * from below_bound) as is_below_bound,
    after > before and mover is not null
        and (board, placed.gpu, placed.stack_version, mover.entrant) in (select * from below_bound) as is_passed_below_bound
from placed
left join movers using (position)
left join (select *, is_complete(doubts, null, null) as is_complete from core.doubts) as boards
    using (definition, gpu, stack_version)
left join (select *, is_complete(doubts, null, null) as is_complete from core.collection_doubts) as standings
    on (placed.collection, placed.gpu, placed.stack_version) = (standings.collection, standings.gpu, standings.stack_version)
