-- One row per user and period under one name. Of names read at the same time, the one on the newest result wins.
-- Grain: user_id, version
-- Storage: table
with mentions as not materialized (
    select user_id, username, read_id, submitted_at
    from temp.submission_observations
    inner join facts.submissions using (content_id)
    where user_id is not null and username is not null
    union all
    select user_id, username, read_id, submitted_at
    from rows_on('temp.subject_versions')
),

mentioned_users as (
    select
        user_id,
        count(distinct username) = 1 as has_one_name,
        min(read_at) filter (where origin = 'live') as first_live_at
    from mentions
    inner join core.reads using (read_id)
    group by user_id
),

-- A rename can fall in the middle of a job, whose replies then alternate between the names. So a whole live job is
-- one occasion, on which each name counts once.
occasions as (
    select
        user_id,
        username,
        case when has_one_name then null when origin = 'live' then job_id else read_at::varchar end as occasion,
        min(effective_time(origin, read_at, first_live_at)) as valid_from,
        max(effective_time(origin, read_at, first_live_at)) as last_at,
        min(read_at) as first_read_at,
        max(submitted_at) as submitted_at
    from mentions
    inner join core.reads using (read_id)
    inner join mentioned_users using (user_id)
    group by user_id, username, occasion
),

renames as (
    select user_id, username, max(valid_from) over timeline as valid_from, row_number() over timeline as step
    from occasions
    window timeline as (partition by user_id order by last_at, first_read_at, submitted_at nulls first, username)
    qualify username is distinct from lag(username) over timeline
)

select user_id, username, valid_from, lead(valid_from) over timeline as valid_to, row_number() over timeline as version
from renames
window timeline as (partition by user_id order by step)
order by user_id, version
