-- One row per submission whose listed speedup, an arithmetic mean, exceeds the geometric one. The excess shows how
-- far the cases' speedups spread (sigma). Cases with more headroom are taken to gain more, and scored at that gain.
-- docs/scoring.md has the formula.
-- Grain: submission_id
-- Storage: temporary
with gaps as (
    select definition, baseline_ms, sol_ms, case_index, ln(baseline_ms) - ln(sol_ms) as gap
    from core.current_cases
    where baseline_ms > 0 and sol_ms > 0
),

gap_statistics as (
    select
        definition,
        list_avg(list(gap order by case_index)) as centre,
        list_stddev_pop(list(gap order by case_index)) as deviation
    from gaps
    group by definition
),

-- A case's headroom is its gap from baseline to bound, in standard deviations from its definition's mean.
standardised as materialized (
    select definition, baseline_ms, sol_ms, if(deviation > 1e-12, (gap - centre) / deviation, 0) as headroom
    from gaps
    inner join gap_statistics using (definition)
),

spreads as materialized (
    select
        submission_id,
        definition,
        speedup(latency_ms, baseline_geomean_ms) as gain,
        sqrt(2 * ln(greatest(1, avg_speedup / gain))) as sigma
    from temp.current_submissions
    inner join core.bounds using (definition, gpu)
    where sol_geomean_ms > 0 and baseline_geomean_ms > 0 and avg_speedup / gain > 1.0001
),

modelled as (
    select submission_id, baseline_ms / (gain * exp(sigma * headroom)) as latency_ms, baseline_ms, sol_ms
    from spreads
    inner join standardised using (definition)
)

-- Added as integers, whose sum does not depend on the order in which threads deliver them.
select
    submission_id,
    sum(try_cast(case_score(latency_ms, baseline_ms, sol_ms) * 1e12 as bigint)) / count(*) / 1e12 as sol_score
from modelled
group by submission_id
