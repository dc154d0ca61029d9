-- One row per user and period under one name. Of names read at the same time, the one on the newest result wins.
-- A job gives each name at most one period, however its replies alternate.
with mentions as (
    select user_id, username, read_id, submitted_at
    from staging.submission_sightings
    inner join facts.submissions using (content_id)
    where user_id is not null and username is not null
    union all
    select user_id, username, read_id, submitted_at
    from staging.versions
    inner join facts.board_rows using (content_id)
),

spans as (
    select
        user_id,
        count(distinct username) = 1 as has_one_name,
        min(read_at) filter (where origin = 'live') as first_live_at
    from mentions
    inner join core.reads using (read_id)
    group by user_id
),

timed as (
    select
        user_id,
        username,
        min(effective_time(origin, read_at, first_live_at)) as valid_from,
        max(effective_time(origin, read_at, first_live_at)) as last_at,
        min(read_at) as first_read_at,
        max(submitted_at) as submitted_at
    from mentions
    inner join core.reads using (read_id)
    inner join spans using (user_id)
    group by user_id, username, case when has_one_name then null when origin = 'live' then job_id else read_at::varchar end
),

changes as (
    select user_id, username, max(valid_from) over timeline as valid_from, row_number() over timeline as step
    from timed
    window timeline as (partition by user_id order by last_at, first_read_at, submitted_at nulls first, username)
    qualify username is distinct from lag(username) over timeline
)

select user_id, username, valid_from, lead(valid_from) over (partition by user_id order by step) as valid_to
from changes
order by user_id, step
