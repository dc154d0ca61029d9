-- The columns of `standings` (users' ranks over a collection of kernels) at a UTC time, added up from
-- `leaderboard_as_of`. Each collection has today's kernels and size, and the published figures come from the last board
-- read by then. A null time is now. A bare date means the start of that day, whereas in the command line's `--as-of`
-- and in `standings_history` it means the end.
create or replace macro standings_as_of(moment) as table
with certainty as (
    select collection, gpu, stack_version, is_complete(doubts, in_utc(moment), in_utc(moment)) as is_certain
    from core.collection_doubts
)

select
    totals.* exclude (below_bound_count, sol_score_within_bound),
    coalesce(is_certain, false) as is_complete,
    below_bound_count,
    sol_score_within_bound
from ranked_totals(in_utc(moment)) as totals
left join certainty using (collection, gpu, stack_version)
order by collection, gpu, stack_version, rank, published_rank
