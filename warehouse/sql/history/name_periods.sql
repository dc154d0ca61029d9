-- One row per period in which a user kept the same name. If two names were read at the same time, the name on the newer
-- result counts as later. is_private says that the name was read only on private submissions, or only when signed in.
-- Grain: user_id, version
-- Storage: table
with in_listings as not materialized (
    select user_id, username, read_id, submitted_at, observations.is_private
    from temp.submission_observations as observations
    inner join facts.submissions using (content_id)
    where user_id is not null and username is not null
),

on_boards as not materialized (
    select read_id, origin, read_at, unnest(row_ids) as row_id
    from (select read_id, content_id from temp.subject_versions)
    inner join core.reads using (read_id)
    inner join facts.boards using (content_id)
),

-- A year of boards lists millions of rows, so each row is reduced to its first read before anything is joined to it.
early_mentions as (
    select user_id, username, origin, read_at, false as is_private
    from (select row_id, origin, min(read_at) as read_at from on_boards group by row_id, origin)
    inner join facts.board_rows using (row_id)
    union all
    select user_id, username, origin, read_at, is_private from in_listings inner join core.reads using (read_id)
),

mentioned_users as (
    select
        user_id,
        min(username) = max(username) as has_one_name,
        min(read_at) filter (where origin = 'live') as first_live_at
    from early_mentions
    group by user_id
),

renamed_rows as (
    select * from facts.board_rows semi join (select * from mentioned_users where not has_one_name) using (user_id)
),

-- The first read is enough for a user with one name. For a user with several, every read of a name is needed.
mentions as (
    select user_id, username, read_id, submitted_at from on_boards inner join renamed_rows using (row_id)
    union all
    select * exclude (is_private) from in_listings
),

-- A user can be renamed in the middle of a job, whose replies may then show old, new, old, new. To get one rename out
-- of this and not three, each name counts once for all the API replies of one job.
occasions as (
    select
        user_id,
        username,
        min(effective_time(origin, read_at, first_live_at)) as valid_from,
        max(effective_time(origin, read_at, first_live_at)) as last_at,
        min(read_at) as first_read_at,
        max(submitted_at) as submitted_at
    from mentions
    inner join core.reads using (read_id)
    inner join mentioned_users using (user_id)
    where not has_one_name
    group by user_id, username, if(origin = 'live', job_id, read_at::varchar)
    union all by name
    select user_id, username, min(effective_time(origin, read_at, first_live_at)) as valid_from
    from early_mentions
    inner join mentioned_users using (user_id)
    where has_one_name
    group by user_id, username
),

renames as (
    select user_id, username, max(valid_from) over in_order as valid_from, row_number() over in_order as step
    from occasions
    window in_order as (partition by user_id order by last_at, first_read_at, submitted_at nulls first, username)
    qualify username is distinct from lag(username) over in_order
)

select
    user_id, username, valid_from, lead(valid_from) over in_order as valid_to, row_number() over in_order as version,
    (user_id, username) not in (select user_id, username from early_mentions where not is_private) as is_private
from renames
window in_order as (partition by user_id order by step)
order by user_id, version
