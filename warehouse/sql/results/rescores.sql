-- One row per group (a definition, GPU and stack) and job that found changed scores or a changed definition. `changes`
-- lists the old and new scores. is_new_scale says that the site rescored the group, so that scores read before
-- rescored_at cannot be compared with later scores. It is true except in two cases:
-- - The site's ranking kept some result at its old score, and each changed score can be explained by a new timing.
-- - The changed results were last read before an earlier rescore, so this job only saw that rescore late.
-- Grain: group_id, job_id
-- Storage: temporary
with by_job as (
    select
        group_id, job_id, min(changed_at) as rescored_at, max(old_read_at) as old_read_at,
        bool_or(is_rescored) as is_rescored,
        list({'result_id': result_id, 'old_score': old_score, 'new_score': sol_score} order by changed_at)
            filter (where result_id is not null) as changes
    from (
        select * from temp.result_changes where sol_score <> old_score
        union all by name
        select group_id, job_id, redefined_at as changed_at, redefined_at as old_read_at, false as is_rescored
        from temp.definition_changes
        inner join (select distinct definition, group_id from temp.latest_reads) using (definition)
    )
    group by group_id, job_id
),

shown_scores as (
    select group_id, min(first_read_at) as first_read_at, max(last_read_at) as last_read_at
    from core.shown_results
    group by group_id, result_id, sol_score
),

judged as (
    select *, is_rescored or not exists (
        select * from shown_scores
        where shown_scores.group_id = by_job.group_id and first_read_at < rescored_at and rescored_at <= last_read_at
    ) as is_rescore
    from by_job
)

select
    group_id, job_id, rescored_at, changes,
    is_rescore and old_read_at >= coalesce(max(rescored_at) filter (where is_rescore) over earlier, '-infinity') as is_new_scale
from judged
window earlier as (partition by group_id order by rescored_at, job_id rows between unbounded preceding and 1 preceding)
