-- One row per UTC day, from the first result to the last submission, removal or recorded read. A quiet period is cut
-- off after 366 days, so that one absurd date cannot add millions of rows to the daily views.
-- Grain: day
-- Storage: table
with events as (
    select submitted_at::date as day from core.results
    union
    select ended_at::date from core.results where ended_at is not null
    union
    select max(read_at)::date from core.reads having max(read_at) > (select min(submitted_at) from core.results)
),

stretches as (
    select day, least(coalesce(lead(day) over (order by day) - day, 1), 366) as length from events
)

select day, row_number() over (order by day)::integer as day_number, day + time '23:59:59.999999' as ends_at
from (select day + unnest(range(length))::integer as day from stretches)
order by day
