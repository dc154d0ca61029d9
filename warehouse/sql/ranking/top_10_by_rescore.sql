-- One row per group and job that found scores changed, with the top 10 under the old scores and under the new.
-- Grain: none
-- Storage: temporary
with moments as (
    select group_id, job_id, min(changed_at) as happened_at from temp.rescores group by group_id, job_id
),

counting as (
    select
        moments.*,
        results.entrant_id,
        results.result_id,
        (rank_order(coalesce(rescores.old_score, results.sol_score), submitted_at), sort_key) as old_key,
        (rank_order(coalesce(rescores.new_score, results.sol_score), submitted_at), sort_key) as new_key
    from moments
    inner join core.results using (group_id)
    left join temp.rescores using (result_id, job_id)
    where results.submitted_at <= moments.happened_at
        and (results.ended_at is null or results.ended_at > moments.happened_at)
),

bests as (
    select
        group_id,
        job_id,
        happened_at,
        entrant_id,
        max(old_key) as best_old,
        max(new_key) as best_new,
        arg_max(result_id, old_key) as old_result,
        arg_max(result_id, new_key) as new_result
    from counting
    group by group_id, job_id, happened_at, entrant_id
)

select
    group_id,
    happened_at,
    'rescore' as cause,
    list(entrant_id order by best_old desc)[:10] as entrants_before,
    list(old_result order by best_old desc)[:10] as results_before,
    list(entrant_id order by best_new desc)[:10] as entrants_after,
    list(new_result order by best_new desc)[:10] as results_after
from bests
group by group_id, job_id, happened_at
