-- One row per day, collection of kernels, GPU, stack (evaluator version) and ranked user: the user's overall rank at
-- the end of that UTC day, with current scores, names and collections. The days run from the first result to the last
-- time that the data changed.
-- Grain: day, collection, gpu, stack_version, user_id, username
-- Storage: view
-- collection: l1, l2, quant, flashinfer-bench, or `all` for every kernel that NVIDIA has not removed.
-- rank: Place by sol_score, the newer result first on a tie.
-- sol_score: The sum of the user's best published scores, divided by the number of definitions (kernels). An unsolved definition counts 0.
-- solved_count: On how many definitions the user was ranked.
-- is_complete: Whether the board of every definition in the collection is known for certain at the end of that day.
with entries as (
    -- Each entry (a user's best result) counts from first_day until the day before end_day.
    select
        counted_in,
        gpu,
        stack_version,
        user_id,
        username,
        round(published_sol_score * 1e6)::bigint as millionths,
        is_below_bound,
        submitted_at,
        opening.day_number as first_day,
        coalesce(closing.day_number, (select max(day_number) + 1 from core.days)) as end_day
    from leaderboard_history
    inner join (select collection as counted_in, unnest(definitions) as definition from core.collections) using (definition)
    inner join core.days as opening on valid_from::date = opening.day
    left join core.days as closing on valid_to::date = closing.day
    where first_day < end_day
),

-- For speed, integer ids replace the names until the last step, since the rows are about to be expanded to one per day.
-- standings_id identifies one set of standings, and member_id one user in it.
numbered as materialized (
    select
        *,
        dense_rank() over (order by counted_in, gpu, stack_version)::integer as standings_id,
        dense_rank() over (order by counted_in, gpu, stack_version, user_id, username)::integer as member_id
    from entries
),

members as (
    select distinct member_id, counted_in as collection, gpu, stack_version, user_id, username from numbered
),

-- The stretches of days in which a user's total stays the same.
periods as (
    select member_id, day as from_day, lead(day) over (partition by member_id order by day) as until_day
    from (select member_id, first_day as day from numbered union select member_id, end_day from numbered)
),

totals as (
    select
        standings_id,
        periods.member_id,
        from_day,
        until_day,
        sum(millionths)::double as total,
        count(*) as solved_count,
        count(*) filter (where is_below_bound) as below_bound_count,
        sum(case when is_below_bound then 0 else millionths end)::double as total_within_bound,
        max(submitted_at) as last_submitted_at
    from periods
    inner join numbered on periods.member_id = numbered.member_id and from_day >= first_day and from_day < end_day
    group by standings_id, periods.member_id, from_day, until_day
),

ordered as materialized (
    select *, row_number() over (order by rank_order(total, last_submitted_at) desc, member_id, from_day)::integer as position
    from totals
),

ranks as (
    select day_number, position, row_number() over (partition by standings_id, day_number order by position) as rank
    from (select standings_id, position, unnest(range(from_day, until_day))::integer as day_number from ordered)
),

certainty as (
    select collection, gpu, stack_version, day_number, is_complete(doubts, ends_at, ends_at) as is_certain
    from core.collection_doubts
    cross join core.days
)

select
    day,
    collection,
    gpu,
    stack_version,
    rank,
    user_id,
    username,
    total / 1e6 / definition_count as sol_score,
    solved_count,
    coalesce(is_certain, false) as is_complete,
    below_bound_count,
    total_within_bound / 1e6 / definition_count as sol_score_within_bound
from ranks
inner join ordered using (position)
inner join members using (member_id)
inner join core.days using (day_number)
left join core.collections using (collection)
left join certainty using (collection, gpu, stack_version, day_number)
