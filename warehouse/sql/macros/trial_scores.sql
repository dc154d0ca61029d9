-- Local trials scored as a whole: one row per run of trial_cases, with the rank that it would take on a stack's board
-- and the gap to the place above. The latency and the speedup cover the cases that passed.
create or replace macro trial_scores(trials_table, stack) as table
with totals as (
    select
        run_id,
        definition,
        list_avg(list(sol_score order by case_index)) as sol_score,
        list_geomean(list(latency_ms order by case_index) filter (where status = 'PASSED')) as geomean_ms,
        list_geomean(list(baseline_ms order by case_index) filter (where status = 'PASSED')) as timed_baseline_ms,
        count(*) filter (where latency_ms < baseline_ms) as fast_1_count,
        count(*) as fast_1_total,
        count(*) filter (where status = 'PASSED') as passed_count
    from trial_cases(trials_table)
    group by run_id, definition
),

-- Scores are published with six decimals, and a trial would be newer than every ranked result.
rivals as (
    select
        run_id,
        username,
        rank,
        published_sol_score,
        sol_score is not null
        and rank_order(published_sol_score, submitted_at) > rank_order(round(sol_score, 6), 'infinity') as is_ahead
    from totals
    inner join core.bounds using (definition)
    inner join leaderboard using (definition, gpu)
    where stack_version = stack
),

places as (
    select
        run_id,
        count(*) as entrants,
        count(*) filter (where is_ahead) as ahead,
        arg_max(username, rank) filter (where is_ahead) as next_username,
        min(published_sol_score) filter (where is_ahead) as next_sol_score
    from rivals
    group by run_id
)

select
    run_id,
    definition,
    gpu,
    stack as stack_version,
    sol_score,
    geomean_ms as latency_ms,
    speedup(geomean_ms, timed_baseline_ms) as speedup,
    fast_1_count,
    fast_1_total,
    passed_count,
    case when sol_score is not null then coalesce(ahead, 0) + 1 end as rank,
    coalesce(entrants, 0) as entrants,
    next_username,
    next_sol_score - sol_score as gap_to_next
from totals
left join core.bounds using (definition)
left join places using (run_id)
