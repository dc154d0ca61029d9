-- One row per kernel and range of UTC days for which we have read all the submissions that the API lists. An unchanged
-- list is not recorded again, so the newest range is extended to the day of the last API read of any kind. It is not
-- extended if a later submission is known, or if a backfill (a read of past submissions) skipped the later days.
-- Grain: definition, oldest_at
-- Storage: table
with stretches as (
    select
        *,
        newest_at = max(newest_at) over (partition by definition)
            and has_newer_rows is not true and (last_result_at > newest_at) is not true as is_open
    from temp.listed_spans
    left join (select definition, max(last_result_at) as last_result_at from temp.groups group by all) using (definition)
    anti join core.kernels_to_reread using (definition)
)

select
    definition,
    oldest_at,
    oldest_at::date + 1 as first_day,
    case
        when is_open then greatest(newest_at, (select max(read_at) from core.reads where origin = 'live'))::date
        else (newest_at + interval 1 microsecond)::date - 1
    end as last_day
from stretches
