-- One row per difference of ranks that is news, with who caused it: the user, if their own result explains the move,
-- and else the best placed of those who passed them or made way for them.
-- Grain: definition_id, collection, gpu, stack_version, user_id, username
-- Storage: temporary
with read_stacks as (
    select stack_version from temp.previous_state where subject = 'stack'
),

-- An older stack that turns up late is history.
followed_stacks as (
    select distinct stack_version
    from temp.rank_differences
    where stack_version in (select stack_version from read_stacks)
        or stack_order(stack_version) > (select max(stack_order(stack_version)) from read_stacks)
),

followed_collections as (
    select distinct unnest([collection, 'all']) as collection from temp.followed_kernels where is_followed
),

judged as (
    select
        differences.*,
        coalesce(kernels.is_followed and stack_version in (select stack_version from followed_stacks), false) as is_news
    from temp.rank_differences as differences
    left join temp.followed_kernels as kernels using (definition_id)
    where definition_id is not null
),

counted as (
    select unnest(list_distinct([collection, 'all'])) as counted_in, * from judged
),

-- Standings that a first read has reshuffled are a first read too.
unsettled as (
    select distinct counted_in as collection, gpu, stack_version from counted where not is_news
),

greatest_moves as (
    select
        counted_in as collection,
        gpu,
        stack_version,
        user_id,
        arg_max(cause, (abs(coalesce(sol_score, 0) - coalesce(previous_sol_score, 0)), definition_id)) as cause
    from counted
    where cause is not null
    group by all
),

differences as (
    select * exclude (is_news) from judged where is_news
    union all by name
    select standings.* exclude (cause), greatest_moves.cause
    from temp.rank_differences as standings
    semi join followed_collections using (collection)
    semi join followed_stacks using (stack_version)
    anti join unsettled using (collection, gpu, stack_version)
    left join greatest_moves using (collection, gpu, stack_version, user_id)
    where definition_id is null
),

placed as (
    select
        *,
        row_number() over (order by board, gpu, stack_version, rank, previous_rank) as position,
        coalesce(previous_rank, 'infinity'::double) as before,
        coalesce(rank, 'infinity'::double) as after,
        cause is not null and (
            rank is not distinct from previous_rank
            or (after < before) = (coalesce(sol_score, -1) >= coalesce(previous_sol_score, -1))
        ) as is_own_doing
    from differences
),

movers as (
    select moved.position, arg_min(mover, mover.position) as mover
    from placed as moved
    inner join (select * from placed where cause is not null) as mover using (board, gpu, stack_version)
    where not moved.is_own_doing and if(
        moved.after > moved.before,
        mover.before > moved.before and mover.after < moved.after,
        mover.before < moved.before and mover.after > moved.after
    )
    group by moved.position
)

select
    definition_id,
    definition,
    collection,
    gpu,
    stack_version,
    user_id,
    username,
    previous_rank,
    rank,
    submission_id,
    sol_score,
    is_complete,
    if(is_own_doing, placed.cause, movers.mover.cause) as cause,
    if(is_own_doing, user_id, movers.mover.user_id) as caused_by_user_id,
    if(is_own_doing, username, movers.mover.username) as caused_by_username
from placed
left join movers using (position)
