-- One row per day, GPU, stack (evaluator version) and label: how fast the fastest results were at the end of that UTC
-- day. The frontier of a definition (kernel) is its lowest latency among the results that counted then and are not
-- under the speed-of-light bound. The figures are chain-linked like a price index. The last day has the plain geometric
-- mean, and each earlier day is worked back from the change in the definitions that have a frontier on both days. So a
-- figure moves only when a frontier does, and not when a definition gets its first result. Bounds and baselines (the
-- latencies that score 1 and 0.5) are today's. Definitions that NVIDIA has removed are left out.
-- Grain: day, gpu, stack_version, label_kind, label
-- Storage: view
-- label_kind: What the definitions are grouped by: collection, model, pass, precision or operation, or `all` for no grouping.
-- label: The value that the definitions share, such as `fp8` for a precision, or `all`. See `definition_labels`.
-- definition_count: How many definitions with the label had a frontier that day.
-- speedup: The scoring baseline divided by the frontier, as a chain-linked geometric mean. Null without baselines.
-- times_the_bound: The frontier divided by the bound, chain-linked in the same way: 1 at the speed of light. Null without bounds.
-- is_complete: Whether the board of every definition with the label is known for certain on that day and on all later days, which the figure depends on. Also false if a user's best result is under the bound and may hide another result of theirs that was never read.
with labels as materialized (
    select definition, label_kind, label
    from (select * from definition_labels union all select definition, 'all', 'all' from core.known_definitions)
    semi join (select definition from core.known_definitions where is_counted) using (definition)
),

-- Each result counts from first_day until the day before end_day. Only a disqualification or a withdrawal ends it here.
-- A result that was merely replaced by another of the same user, as after a rescore, keeps counting.
spans as (
    select
        group_id,
        opening.day_number as first_day,
        closing.day_number as end_day,
        min(latency_ms) as latency_ms
    from core.results
    inner join core.days as opening on submitted_at::date = opening.day
    left join core.days as closing on end_cause in ('disqualification', 'withdrawal') and ended_at::date = closing.day
    where latency_ms > 0 and is_below_bound is not true
    group by all
),

-- For speed, drop each result that is slower than an earlier result that still counts. It can never be the frontier.
candidates as (
    select *, coalesce(end_day, (select max(day_number) + 1 from core.days)) as until_day
    from spans
    qualify latency_ms <= coalesce(
        min(latency_ms) filter (where end_day is null) over (partition by group_id order by first_day), latency_ms
    )
),

frontiers as (
    select group_id, day_number, min(latency_ms) as latency_ms
    from (select group_id, latency_ms, unnest(range(first_day, until_day)) as day_number from candidates)
    group by group_id, day_number
),

-- Logarithms turn geometric means into averages. They are cast to decimals, which add up exactly in any order, so that
-- a day without news repeats the previous day's figure to the last digit.
logs as (
    select
        definition,
        gpu,
        stack_version,
        day_number,
        (ln(baseline_geomean_ms) - ln(today.latency_ms))::decimal(18, 12) as log_speedup,
        (ln(today.latency_ms) - ln(nullif(sol_geomean_ms, 0)))::decimal(18, 12) as log_times,
        (ln(today.latency_ms) - ln(latency_before_ms))::decimal(18, 12) as log_change
    from frontiers as today
    left join (select group_id, day_number + 1 as day_number, latency_ms as latency_before_ms from frontiers)
        using (group_id, day_number)
    inner join core.doubts using (group_id)
    left join core.bounds using (definition, gpu)
),

-- Each `*_step` is the mean change of a logarithm since the day before, over definitions with a frontier on both days.
means as (
    select
        gpu,
        stack_version,
        label_kind,
        label,
        day_number,
        count(*) as definition_count,
        avg(log_speedup) as log_speedup,
        avg(log_times) as log_times,
        avg(-log_change) filter (where log_speedup is not null)::decimal(18, 12) as speedup_step,
        avg(log_change) filter (where log_times is not null)::decimal(18, 12) as times_step
    from logs
    inner join labels using (definition)
    group by gpu, stack_version, label_kind, label, day_number
),

-- A day's logarithm is the last day's minus the steps in between. It is null on a day without baselines or bounds.
linked as (
    select
        * exclude (log_speedup, log_times, speedup_step, times_step),
        case when log_speedup is not null then exp(
            first_value(log_speedup ignore nulls) over newest_first - coalesce(sum(speedup_step) over later_days, 0)
        ) end as speedup,
        case when log_times is not null then exp(
            first_value(log_times ignore nulls) over newest_first - coalesce(sum(times_step) over later_days, 0)
        ) end as times_the_bound
    from means
    window
        newest_first as (partition by gpu, stack_version, label_kind, label order by day_number desc),
        later_days as (newest_first rows between unbounded preceding and 1 preceding)
),

-- A board shows only each user's best result. If that result is under the bound and was submitted during a gap in our
-- reads of the API's list of submissions, we may lack the user's best result within the bound. The frontier is then
-- uncertain for as long as the user's best is under the bound.
hiding as (
    select definition, gpu, stack_version, max(coalesce(valid_to, 'infinity')) as hides_until
    from leaderboard_history
    inner join core.doubts using (definition, gpu, stack_version)
    where is_below_bound
    group by definition, gpu, stack_version, user_id, username
    having bool_or(not is_complete([doubt for doubt in doubts if doubt.reason = 'not_read'], submitted_at, submitted_at))
),

doubted as (
    select gpu, stack_version, label_kind, label, max(day_number) as last_doubted_day
    from (
        select definition, gpu, stack_version, max(day_number) as day_number
        from core.doubts
        cross join core.days
        where not is_complete(doubts, ends_at, ends_at)
        group by all
        union all
        select definition, gpu, stack_version, max(day_number)
        from hiding
        inner join core.days on ends_at < hides_until
        group by all
    )
    inner join labels using (definition)
    group by all
),

-- Whether we know every definition. A missing definition could have any label, so it makes every row incomplete.
catalog as (
    select bool_or(is_size_known and len(definitions) = definition_count) as is_whole
    from core.collections
    where collection = 'all'
)

select
    day,
    gpu,
    stack_version,
    label_kind,
    label,
    definition_count,
    speedup,
    times_the_bound,
    is_whole is true and day_number > coalesce(last_doubted_day, 0) as is_complete
from linked
inner join core.days using (day_number)
left join doubted using (gpu, stack_version, label_kind, label)
cross join catalog
