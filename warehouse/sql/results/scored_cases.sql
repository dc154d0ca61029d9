-- One row per submission that has per-case timings, and case (input shape) of its kernel. A failed or missing case has
-- no latency, and a case that was timed more than once has the mean.
-- Grain: submission_id, case_index
-- Storage: table
with measured as (
    select
        submission_id,
        definition,
        gpu,
        case_index,
        list_avg(list(latency_ms order by position)) as latency_ms,
        list_avg(list(sol_score order by position)) as published_sol_score
    from temp.timings
    inner join matched_cases('temp.timings') using (run_id, position)
    -- Drop the timings if the result was later read with another overall latency. They are from an earlier evaluation.
    anti join temp.latest_reads as latest on run_id = result_id and abs(latest.latency_ms - submission_latency_ms) > 1e-6
    group by submission_id, definition, gpu, case_index
)

select
    submission_id,
    definition,
    case_index,
    measured.latency_ms,
    cases.baseline_ms,
    cases.sol_ms,
    measured.published_sol_score,
    if(bounds.sol_geomean_ms is null, null, case_score(measured.latency_ms, cases.baseline_ms, cases.sol_ms))
        as recomputed_sol_score
from (select distinct submission_id, definition, gpu from measured)
inner join core.current_cases as cases using (definition)
left join core.bounds using (definition, gpu)
left join measured using (submission_id, definition, gpu, case_index)
order by submission_id, case_index
