-- The ranks that a poller has: those of the last release, but for the ones that lost reads had changed there. A null rank
-- is no place.
-- Grain: board, gpu, stack_version, entrant
with last_events as (
    select distinct on (board, gpu, stack_version, entrant)
        definition_id, if(definition_id is null, collection, null) as collection, gpu, stack_version, user_id, username,
        rank, submission_id, sol_score,
        board_key(definition_id, collection) as board,
        entrant_key(user_id, username) as entrant
    from facts.feed_events
    where kind = 'rank_changed' and getvariable('needs_events')
    order by cursor desc
),

-- An event does not know of a later result at the same rank, so it counts only where the rank differs.
differing as (
    select last_events.*
    from last_events
    left join released_ranks using (board, gpu, stack_version, entrant)
    where last_events.rank is distinct from released_ranks.rank
),

on_hold as (
    select *, board_key(definition_id, collection) as board, entrant_key(user_id, username) as entrant
    from (
        select unnest(told_ranks, recursive := true) from facts.feed_batches
        where batch_id = (select max(batch_id) from facts.feed_batches)
    )
),

candidates as (
    select *, 1 as preference from on_hold
    union all by name
    -- A first read moves standings without an event, so there a difference needs another explanation.
    select *, 2 as preference from differing
    where getvariable('was_lost') or exists (select * from differing where definition_id is not null)
    union all by name
    select *, 3 as preference from released_ranks
)

select * from candidates qualify row_number() over (partition by board, gpu, stack_version, entrant order by preference) = 1
