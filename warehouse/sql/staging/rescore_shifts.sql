-- One row per group and job that found scores changed, with the top 10 under the old scores and under the new.
with moments as (
    select group_id, job_id, min(changed_at) as happened_at from staging.rescores group by group_id, job_id
),

contestants as (
    select
        moments.*,
        results.entrant,
        results.result_id,
        (coalesce(rescores.old_score, results.sol_score), results.submitted_at, results.strength) as old_merit,
        (coalesce(rescores.new_score, results.sol_score), results.submitted_at, results.strength) as new_merit
    from moments
    inner join core.results using (group_id)
    left join staging.rescores using (result_id, job_id)
    where results.submitted_at <= moments.happened_at
        and (results.ended_at is null or results.ended_at > moments.happened_at)
),

bests as (
    select
        group_id,
        job_id,
        happened_at,
        entrant,
        max(old_merit) as best_old,
        max(new_merit) as best_new,
        arg_max(result_id, old_merit) as old_result,
        arg_max(result_id, new_merit) as new_result
    from contestants
    group by group_id, job_id, happened_at, entrant
)

select
    group_id,
    happened_at,
    'rescore' as cause,
    list(entrant order by best_old desc)[:10] as entrants_before,
    list(old_result order by best_old desc)[:10] as results_before,
    list(entrant order by best_new desc)[:10] as entrants_after,
    list(new_result order by best_new desc)[:10] as results_after
from bests
group by group_id, job_id, happened_at
