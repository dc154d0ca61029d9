-- One row per version of a submission, told by the highest authority that knows it. live_since is when a live read
-- first saw this version.
with authorities as (
    select
        submission_id,
        max(authority) as authority,
        min(read_at) filter (where origin = 'live') as first_live_at,
        count(*) = 1 as is_single
    from staging.submission_sightings
    group by submission_id
),

timed as not materialized (
    select *, effective_time(origin, read_at, first_live_at) as valid_from
    from staging.submission_sightings
    inner join authorities using (submission_id, authority)
),

ordered as (
    select
        *,
        row_number() over (partition by submission_id order by valid_from, read_at, read_id, position) as step
    from timed
    where not is_single
),

runs as (
    select *, step - row_number() over (partition by submission_id, content_id, is_withdrawn order by step) as run
    from ordered
),

collapsed as (
    select
        submission_id,
        content_id,
        is_withdrawn,
        arg_max(username, step) as username,
        arg_min(read_id, step) as read_id,
        min(read_at) filter (where origin = 'live') as live_since,
        min(valid_from) as valid_from,
        min(step) as step
    from runs
    group by submission_id, content_id, is_withdrawn, run
)

select * exclude (step), lead(valid_from) over timeline as valid_to, row_number() over timeline as version
from collapsed
window timeline as (partition by submission_id order by step)
union all
-- Most rows are sighted once, and need no sorting.
select submission_id, content_id, is_withdrawn, username, read_id, first_live_at, valid_from, null, 1
from timed
where is_single
