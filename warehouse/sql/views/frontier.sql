-- One row per day, GPU, stack and label: how fast the fastest results were at the end of that UTC day. A definition's
-- frontier is the lowest latency among the results that counted then and are not under the bound. The days are linked
-- as in a price index, so a figure moves only when a frontier does, and not when a definition gets its first result.
-- Bounds and baselines are the current ones, and retired definitions are left out.
-- Grain: day, gpu, stack_version, label_kind, label
-- Storage: view
-- label_kind: As in `definition_labels`, or `all`.
-- label: As in `definition_labels`, or `all`.
-- definition_count: How many definitions with the label had a frontier that day.
-- speedup: The scoring baseline over the frontier: a geometric mean on the last day, and linked back from there. Null without baselines.
-- times_the_bound: The frontier over the bound, linked in the same way: 1 at the speed of light. Null without bounds.
-- is_complete: Whether the board of every definition with the label is known for certain on that day and all later ones, which the figure is linked to, and no entry under the bound may hide an unread result of its user.
with labels as materialized (
    select definition, label_kind, label
    from (select * from definition_labels union all select definition, 'all', 'all' from core.known_definitions)
    semi join (select definition from core.known_definitions where is_counted) using (definition)
),

-- Each result counts from first_day until the day before end_day. One that only gave way to another result of its user,
-- as in a rescore, was never removed, so its latency stands.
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

-- Dropping what is slower than an earlier result that never ended changes no answer, and leaves few spans to unnest.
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

-- Logarithms turn geometric means into averages. As decimals they add up exactly, in any order, so that a day without
-- news repeats the figure to the last digit.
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

-- A step is the mean change since the day before, among the definitions that have a frontier on both days.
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

-- Each day is the last day less the steps in between. A day on which no definition had a bound gets no figure.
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

-- A board shows only each user's best. If that is under the bound and was submitted while rows went unread, the same
-- user's best result within the bound may be missing for as long as the user has an entry under the bound.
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

-- A definition that we cannot name could have any label.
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
