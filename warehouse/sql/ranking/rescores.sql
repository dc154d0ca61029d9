-- One row per result and job in which its published score was found changed, in a listing or on a board.
-- Grain: result_id, job_id
-- Storage: temporary
with in_listings as (
    select
        versions.submission_id,
        reads.job_id,
        versions.valid_from as changed_at,
        lag(contents.sol_score ignore nulls) over (partition by versions.submission_id order by version) as old_score,
        contents.sol_score as new_score
    from core.submission_versions as versions
    inner join facts.submissions as contents using (content_id)
    inner join core.reads using (read_id)
    where versions.version > 1 or versions.valid_to is not null
),

on_boards as (
    select
        group_id,
        user_id,
        submitted_at,
        job_id,
        first_read_at as changed_at,
        lag(sol_score) over (partition by group_id, user_id, submitted_at order by last_version) as old_score,
        sol_score as new_score
    from temp.board_results
    semi join (select * from temp.board_results where is_revised) using (group_id, user_id, submitted_at)
),

changes as (
    select group_id, result_id, job_id, changed_at, old_score, new_score
    from in_listings
    inner join core.results using (submission_id)
    union all
    select group_id, result_id, job_id, changed_at, old_score, new_score
    from on_boards
    inner join core.results using (group_id, user_id, submitted_at)
    where submission_id is null
)

select
    group_id,
    result_id,
    job_id,
    min(changed_at) as changed_at,
    arg_min(old_score, changed_at) as old_score,
    arg_max(new_score, changed_at) as new_score
from changes
where old_score <> new_score
group by group_id, result_id, job_id
