-- The columns of `standings` at a UTC time, added up from `leaderboard_as_of`. Collections have today's definitions and
-- sizes, and the published figures come from the last board read by then. A bare date is the start of that day, not its
-- end as in `--as-of` and `standings_history`.
create or replace macro standings_as_of(moment) as table
with ranks_then as (select * from ranked_results(in_utc(moment)))

select * from ranked_totals('ranks_then', in_utc(moment)) order by collection, gpu, stack_version, rank, published_rank
