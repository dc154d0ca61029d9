-- One row per version of a submission, from only the most trusted format (highest `authority`) that has it. A version
-- starts when the content changes, or the submission leaves the site or comes back. live_since is when the API first
-- showed the version, and stated_at is the time of its last recorded read, not counting files loaded without a date.
-- Grain: submission_id, version
-- Storage: table
with authorities as (
    select submission_id, max(authority) as authority, min(read_at) filter (where origin = 'live') as first_live_at
    from temp.submission_observations
    group by submission_id
),

ordered as (
    select
        *,
        effective_time(origin, read_at, first_live_at) as valid_from,
        row_number() over (partition by submission_id order by valid_from, read_at, read_id, position) as step
    from temp.submission_observations
    inner join authorities using (submission_id, authority)
),

-- Consecutive observations of one state share a streak number.
streaks as (
    select *, step - row_number() over (partition by submission_id, content_id, is_withdrawn order by step) as streak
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
        max(read_at) filter (where origin <> 'undated') as stated_at,
        min(valid_from) as valid_from,
        min(step) as step
    from streaks
    group by submission_id, content_id, is_withdrawn, streak
)

select * exclude (step), lead(valid_from) over in_order as valid_to, row_number() over in_order as version
from collapsed
window in_order as (partition by submission_id order by step)
