-- Every rank in a warehouse: on one kernel's board (ranking) or, with a null definition_id, over a set of kernels.
-- The ranks come from the public views, which stay stable even if another version of our code built the warehouse. A
-- board is identified by its kernel's id, since a kernel may be renamed or change its collection.
-- Grain: board, gpu, stack_version, entrant
with ranks as (
    select
        kernel_id as definition_id, null::varchar as collection, gpu, stack_version, user_id, username, rank, submission_id,
        published_sol_score as sol_score, latency_ms, submitted_at
    from {warehouse}.main.leaderboard
    inner join {previous}.core.kernels using (definition)
    union all by name
    select collection, gpu, stack_version, user_id, username, rank, sol_score
    from {warehouse}.main.standings
    where rank is not null
)

select *, board_key(definition_id, collection) as board, entrant_key(user_id, username) as entrant from ranks
