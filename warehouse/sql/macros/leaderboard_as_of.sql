-- The columns of `leaderboard` at a UTC time: the results submitted by then and not yet disqualified or withdrawn, with
-- current scores and names. published_rank comes from the last board read by then, and is_complete says whether the
-- board of that moment is known for certain. A null time is now. A bare date means the start of that day, whereas in
-- the command line's `--as-of` it means the end.
create or replace macro leaderboard_as_of(moment) as table
with published as (
    select group_id, user_id, rank as published_rank from board_rows_at('kernel', in_utc(moment))
),

certainty as (
    select group_id, is_complete(doubts, in_utc(moment), in_utc(moment)) as is_certain from core.doubts
)

select
    definition, gpu, stack_version, rank, published_rank, user_id, username, submission_id, latency_ms,
    sol_score as published_sol_score, recomputed_sol_score, score_method, recomputed_speedup, fast_1_count, fast_1_total,
    is_below_bound, submitted_at, collection, document, coalesce(is_certain, false) as is_complete, board_submission_id
from entries_at(in_utc(moment))
left join published using (group_id, user_id)
left join certainty using (group_id)
order by definition, gpu, stack_version, rank
