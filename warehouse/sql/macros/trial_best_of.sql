-- Combines the runs in a table of trials (local timings, see trial_cases) into one run per definition, taking each case
-- from the run that passed it fastest. chosen_run_id names that run. A case that no run passed stays failed. The output
-- is itself a table of trials, which trial_scores and trial_cases accept.
create or replace macro trial_best_of(trials_table) as table
select
    dense_rank() over (order by definition) as run_id,
    case_index as position,
    definition,
    axes,
    baseline_ms,
    nullif(status, 'MISSING') as status,
    latency_ms,
    case when status = 'PASSED' then measured.run_id end as chosen_run_id
from trial_cases(trials_table) as measured
qualify row_number() over (
    partition by definition, case_index order by latency_ms nulls last, status = 'MISSING', measured.run_id
) = 1
