-- One row per kernel and unbroken stretch of its listing (its submissions, newest first), from all reads. We have
-- every row submitted after oldest_at and up to newest_at. If an unread gap comes before the stretch, the gap starts at
-- gap_from. The gap was found at found_at, when this stretch or a newer stretch was first read.
-- Grain: definition, oldest_at
-- Storage: temporary
with first_results as (
    select definition, min(submitted_at) as first_result_at from temp.latest_reads group by definition
),

-- A listing that seems to go back to the kernel's first submission starts at -infinity. But if an older result is
-- known, the listing was cut short and starts at its oldest row. An empty listing then covers nothing.
accepted as (
    select * replace (
        if(
            is_from_start and coalesce(oldest_at <= first_result_at, first_result_at is null),
            '-infinity'::timestamp,
            oldest_at
        ) as oldest_at,
        coalesce(newest_at, '-infinity') as newest_at
    )
    from temp.listing_reads
    left join first_results using (definition)
),

ordered as (
    select *, coalesce(max(newest_at) over earlier, '-infinity') as covered_until
    from accepted
    where oldest_at is not null
    window earlier as (
        partition by definition order by oldest_at, newest_at rows between unbounded preceding and 1 preceding
    )
),

-- Stretches that overlap or touch share a streak number.
streaks as (
    select *, count_if(oldest_at > covered_until) over (partition by definition order by oldest_at) as streak from ordered
)

select
    definition,
    min(oldest_at) as oldest_at,
    max(newest_at) as newest_at,
    arg_max(has_newer_rows, streaks.newest_at) as has_newer_rows,
    min(covered_until) filter (where oldest_at > covered_until) as gap_from,
    min(min(read_at)) over (partition by definition order by streak desc) as found_at
from streaks
group by definition, streak
