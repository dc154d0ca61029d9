-- Local trials scored case by case: one row per run and case of its definition. The named table has the columns that
-- matched_cases needs, and the harness's status and latency_ms. A case has the mean latency of its trials; one failed
-- trial fails it, and a case without any is MISSING. points_lost is what the case takes off a perfect score of 1.
create or replace macro trial_cases(trials_table) as table
with trials as (
    select * from query_table(trials_table)
),

measured as (
    select
        run_id,
        case_index,
        count(*) as trial_count,
        coalesce(arg_min(status, position) filter (where status <> 'PASSED'), 'PASSED') as outcome,
        case when outcome = 'PASSED' then list_avg(list(latency_ms order by position)) end as mean_ms
    from trials
    inner join matched_cases(trials_table) using (run_id, position)
    where status is not null
    group by run_id, case_index
),

scored as (
    select
        run_id,
        definition,
        case_index,
        axes,
        coalesce(outcome, 'MISSING') as status,
        coalesce(trial_count, 0) as trial_count,
        mean_ms as latency_ms,
        baseline_ms,
        sol_ms,
        speedup(mean_ms, baseline_ms) as speedup,
        case when sol_geomean_ms is not null then case_score(mean_ms, baseline_ms, sol_ms) end as sol_score
    from (select distinct run_id, definition from trials)
    inner join cases using (definition)
    left join core.bounds using (definition)
    left join measured using (run_id, case_index)
)

select
    *,
    (1 - sol_score) / count(*) over (partition by run_id) as points_lost,
    case when sol_score is not null then latency_ms < sol_ms end as is_below_bound
from scored
