-- One row per group and job that found a result with another score, with each change. is_new_scale is false if the
-- results were only timed again, or if they show an earlier rescore late because nothing had read them since.
-- Grain: group_id, job_id
-- Storage: temporary
with changed_submissions as (
    select submission_id as result_id, known.group_id, past.latency_ms, past.sol_score, job_id, valid_from
    from core.submission_versions
    inner join facts.submissions as past using (submission_id, content_id)
    inner join (select submission_id, group_id from temp.current_submissions where not is_private) as known
        using (submission_id)
    inner join core.reads using (read_id)
    where past.sol_score is not null
        and (version > 1 or valid_to is not null or submission_id in (select submission_id from temp.shown_results))
),

scores as (
    select * exclude (valid_from), valid_from as first_read_at, valid_from as last_read_at from changed_submissions
    union all by name
    select result_id, group_id, latency_ms, sol_score, job_id, first_read_at, last_read_at from temp.shown_results
),

changes as (
    select
        *,
        lag(sol_score) over timeline as old_score,
        -- When the old score was last seen, if the latency is still the same.
        if(latency_ms = lag(latency_ms) over timeline, max(last_read_at) over earlier, null) as unchanged_at
    from scores
    window
        timeline as (partition by result_id order by first_read_at, sol_score),
        earlier as (timeline rows between unbounded preceding and 1 preceding)
    qualify sol_score <> old_score
),

by_job as (
    select
        group_id,
        job_id,
        min(first_read_at) as rescored_at,
        max(unchanged_at) as unchanged_at,
        list({'result_id': result_id, 'old_score': old_score, 'new_score': sol_score} order by first_read_at) as changes
    from changes
    group by group_id, job_id
)

select
    * exclude (unchanged_at),
    coalesce(unchanged_at >= coalesce(max(if(unchanged_at is null, null, rescored_at)) over earlier, '-infinity'), false)
        as is_new_scale
from by_job
window earlier as (partition by group_id order by rescored_at, job_id rows between unbounded preceding and 1 preceding)
