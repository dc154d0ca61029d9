-- Each user's rank as the feed of events last announced it, or null if the user had no place. A release is a published
-- warehouse. Lost reads are stored API replies that a repair or a restore from backup removed. Each rank comes from the
-- first of these sources that has it, whose number is in `preference`:
-- 1. told_ranks, saved with the latest events: the announced ranks that differ from the release because of lost reads.
-- 2. The user's last rank_changed event. It needs both a missing release, and either a code upgrade or lost reads.
-- 3. The last release.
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

-- The last event may name an outdated result, since a new result at the same rank causes no rank_changed event. So the
-- event is used only where its rank differs from the release's.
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
    -- The first read of a kernel changes the standings (ranks over a set of kernels) without any event, so a difference
    -- there alone proves nothing. The events are used only if reads were lost, or a rank on a kernel differs too.
    select *, 2 as preference from differing
    where getvariable('was_lost') or exists (select * from differing where definition_id is not null)
    union all by name
    select *, 3 as preference from released_ranks
)

select * from candidates qualify row_number() over (partition by board, gpu, stack_version, entrant order by preference) = 1
