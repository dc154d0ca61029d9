-- Combines local benchmark runs into one run per kernel, taking each case (input shape) from the run that passed it
-- fastest. chosen_run_id names that run. A case that no run passed stays failed. The input and the output are both
-- tables of trials, as trial_scores and trial_cases accept them. A trial is one timing of one case.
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
