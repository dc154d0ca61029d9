-- One row each time a result was read with a different score or owner than at its previous read, at old_read_at.
-- is_rescored says that a new score comes from a change in the scoring and not from a new timing: the latency is the
-- same as before, or the kernel's cases, baselines or bounds have changed.
-- Grain: result_id, changed_at, user_id, sol_score
-- Storage: temporary
with reads_of_results as (
    select
        submission_id as result_id, group_id, definition, user_id, latency_ms, sol_score, valid_from as first_read_at,
        valid_from as read_at, job_id
    from core.submission_versions
    inner join facts.submissions using (submission_id, content_id)
    inner join (select submission_id, group_id, definition from temp.current_submissions where not is_private) using (submission_id)
    inner join core.reads using (read_id)
    where sol_score is not null and not is_withdrawn
        and (version > 1 or valid_to is not null or submission_id in (select submission_id from core.shown_results))
    union all
    -- A board's row counts at its last read as well as its first, since a board may go on showing the old figures after
    -- the API's list of submissions has changed them.
    select
        result_id, group_id, definition, user_id, latency_ms, sol_score, first_read_at,
        unnest([first_read_at, last_read_at]), unnest([job_id, last_job_id])
    from core.shown_results
)

select
    result_id, group_id, seen.job_id, read_at as changed_at, user_id, sol_score,
    lag(user_id) over in_order as old_user_id, lag(sol_score) over in_order as old_score, lag(read_at) over in_order as old_read_at,
    latency_ms = lag(latency_ms) over in_order or redefined_at is distinct from lag(redefined_at) over in_order as is_rescored
from reads_of_results as seen
asof left join temp.definition_changes on seen.definition = definition_changes.definition and first_read_at >= redefined_at
window in_order as (partition by result_id order by read_at, sol_score)
qualify sol_score <> old_score or user_id <> old_user_id
