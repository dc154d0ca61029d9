-- One row per change of a user's rank within the top 10 of a group (definition, GPU and evaluation stack), dated by
-- when it happened, with current scores and names. Lower places are not tracked, since one new result would move every
-- user behind it: use leaderboard_as_of for them. A `rescore` event, where NVIDIA changed the scores, compares the
-- ranks under the old and the new scores. Events before a rescore already use the new scores.
-- Grain: definition, gpu, stack_version, happened_at, cause, user_id, username, previous_rank, rank
-- Storage: view
-- previous_rank: The rank before; null if outside the top 10.
-- rank: The rank after; null if outside the top 10.
-- caused_by_user_id: Whose result arrived or left; null for a rescore.
-- caused_by_username: That user's current name.
-- is_complete: Whether the board is known for certain just before and at that moment.
with places as (
    select
        top_10.*,
        is_complete(doubts, happened_at - interval 1 microsecond, happened_at) as is_complete,
        unnest(list_distinct(list_concat(entrants_before, entrants_after))) as entrant_id
    from (select * from core.top_10 union all by name select * from core.rescored_top_10) as top_10
    left join core.doubts using (group_id)
),

moves as (
    select
        *,
        list_position(entrants_before, entrant_id) as previous_rank,
        list_position(entrants_after, entrant_id) as rank,
        coalesce(results_after[rank], results_before[previous_rank]) as result_id
    from places
    where previous_rank is distinct from rank
)

select
    own.definition,
    own.gpu,
    own.stack_version,
    happened_at,
    cause,
    own.user_id,
    own.username,
    previous_rank,
    rank,
    own.submission_id,
    own.sol_score as published_sol_score,
    mover.user_id as caused_by_user_id,
    mover.username as caused_by_username,
    is_complete
from moves
inner join core.results as own on moves.result_id = own.result_id
left join core.results as mover on moves.cause_result_id = mover.result_id
