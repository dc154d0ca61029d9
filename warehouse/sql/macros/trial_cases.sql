-- Scores local runs of NVIDIA's benchmark harness: one row per run and case (input shape) of its kernel. The named
-- table has a row per trial (one timing of one case), with run_id, position, definition, axes, baseline_ms, status and
-- latency_ms. A case gets the mean latency of its trials. It fails if any trial failed, and is MISSING if it has no
-- trial. points_lost is what the case takes off a perfect score of 1.
-- The table may also have the harness's `log` and the case's `uuid`. A trial whose log says that the timer failed is
-- ignored if another trial of its case passed. timer_failure_count counts all timer failures, ignored or not.
create or replace macro trial_cases(trials_table) as table
with trials as (
    select * from query_table(trials_table)
),

counted as (
    select
        *,
        count(*) filter (where is_timer_failure) over same_case as timer_failures,
        bool_or(status = 'PASSED') over same_case as has_passed
    from trial_matches('trials')
    window same_case as (partition by run_id, case_index)
),

measured as (
    select
        run_id,
        case_index,
        count(*) as trial_count,
        max(timer_failures) as timer_failures,
        coalesce(arg_min(status, position) filter (where status <> 'PASSED'), 'PASSED') as outcome,
        case when outcome = 'PASSED' then list_avg(list(latency_ms order by position)) end as mean_ms
    from counted
    where status is not null and not (is_timer_failure and has_passed)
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
        case when sol_geomean_ms is not null then case_score(mean_ms, baseline_ms, sol_ms) end as sol_score,
        timer_failures
    from (select distinct run_id, definition from trials)
    inner join cases using (definition)
    left join core.bounds using (definition)
    left join measured using (run_id, case_index)
)

select
    * exclude (timer_failures),
    (1 - sol_score) / count(*) over (partition by run_id) as points_lost,
    case when sol_score is not null then latency_ms < sol_ms end as is_below_bound,
    coalesce(timer_failures, 0) as timer_failure_count
from scored
