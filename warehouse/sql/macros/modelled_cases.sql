-- Estimates the timing of each test case for results that have only a mean latency. The timings reproduce the result's
-- latency and avg_speedup, and assume that a case speeds up more the further its baseline latency is from the fastest
-- possible (sol_ms). Without avg_speedup, all cases speed up alike. The named table has result_id, definition, gpu,
-- latency_ms and avg_speedup. docs/internals/score-intervals.md has the formula.
create or replace macro modelled_cases(results_table) as table
with figures as (
    select
        result_id,
        definition,
        baselines_ms,
        sols_ms,
        distances,
        speedup(latency_ms, bounds_versions.baseline_geomean_ms) as gain,
        -- Arithmetic over geometric mean of the speedups, in practice under 3. The limit keeps exp() finite.
        least(coalesce(avg_speedup / gain, 1), 2000) as ratio
    from query_table(results_table)
    semi join core.bounds using (definition, gpu)
    inner join core.bounds_versions using (definition)
    where latency_ms > 0 and bounds_versions.valid_to is null
),

cases as (
    select
        result_id,
        definition,
        gain,
        sigma,
        generate_subscripts(distances, 1) - 1 as case_index,
        unnest(distances) as distance,
        unnest(baselines_ms) as baseline_ms,
        unnest(sols_ms) as sol_ms
    from (select *, speedup_spread(distances, ratio) as sigma from figures)
)

select result_id, definition, case_index, baseline_ms / (gain * exp(sigma * distance)) as latency_ms, baseline_ms, sol_ms
from cases
