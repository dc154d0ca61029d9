-- The columns of `leaderboard` at a UTC time: the results submitted by then and not yet disqualified or withdrawn,
-- with current scores and names. published_rank comes from the last board read by then, and is_complete says whether the
-- board of that moment is known for certain. A bare date is the start of that day, not its end as in `--as-of`.
create or replace macro leaderboard_as_of(moment) as table
select * from ranked_results(in_utc(moment)) order by definition, gpu, stack_version, rank
