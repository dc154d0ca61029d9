-- One row per board (group_id) and job that found the board's scores changed, with the top 10 under the old and the new
-- scores. The table top_10, the history of each top 10, has the same columns but misses these moves, since it applies
-- today's scores to the past. A result first read by this job or later has no old score, and is left out of both lists.
-- Grain: group_id, job_id
-- Storage: table
with changes as (
    select job_id, result_id, first(old_score order by step) as old_score, last(new_score order by step) as new_score
    from (select job_id, generate_subscripts(changes, 1) as step, unnest(changes, recursive := true) from temp.rescores)
    group by job_id, result_id
),

bests as (
    select
        group_id, job_id, rescored_at, entrant_id,
        max((rank_order(coalesce(old_score, sol_score), submitted_at), sort_key, result_id)) as old_best,
        max((rank_order(coalesce(new_score, sol_score), submitted_at), sort_key, result_id)) as new_best
    from temp.rescores
    inner join core.results using (group_id)
    inner join (select result_id, first_scored_at from temp.latest_reads) using (result_id)
    left join changes using (job_id, result_id)
    left join (select job_id, min(read_at) as began_at from core.reads where origin = 'live' group by job_id) using (job_id)
    where len(rescores.changes) > 0 and holds_at(submitted_at, ended_at, rescored_at) and first_scored_at < least(rescored_at, began_at)
    group by all
)

select
    group_id, job_id, rescored_at as happened_at, 'rescore' as cause,
    arg_max(entrant_id, old_best, 10) as entrants_before, arg_max(old_best[3], old_best, 10) as results_before,
    arg_max(entrant_id, new_best, 10) as entrants_after, arg_max(new_best[3], new_best, 10) as results_after
from bests
group by all
