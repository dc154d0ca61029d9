-- One row per set of baselines and bounds that a definition (a kernel) has had, as lists with an item per test case. A
-- case scores 0.5 at its baseline latency and 1 at its bound. valid_to is when the set was last replaced, and null for
-- the current set. Placeholder and missing bounds are left out. `distances` has each case's ln(baseline / bound), in
-- standard deviations from the mean over the cases.
-- Grain: bounds_id
-- Storage: table
with versions as (
    select
        definition,
        [shape.baseline_ms for shape in cases] as baselines_ms,
        [shape.sol_ms for shape in cases] as sols_ms,
        arg_max_null(valid_to, version) as valid_to,
        max(version) as last_version
    from temp.definition_versions
    where is_dummy_bound is not true
    group by all
),

measured as (
    select
        *,
        list_geomean(baselines_ms) as baseline_geomean_ms,
        list_transform(
            sols_ms, lambda sol, i: least(ln(greatest(baselines_ms[i], 1e-300)) - ln(greatest(sol, 1e-300)), 20)
        ) as log_ratios
    from versions
    where list_geomean(baselines_ms) > 0 and list_geomean(sols_ms) is not null
),

-- The macro modelled_cases gives larger speedups at a greater distance. If all cases have the same ratio, it
-- could not model unequal speedups, so each case's position is used instead, as an arbitrary order.
ordered as (
    select *, if(list_stddev_pop(log_ratios) > 1e-6, log_ratios, range(len(log_ratios))) as raw_distances from measured
)

select
    row_number() over (order by definition, last_version) as bounds_id,
    definition,
    baselines_ms,
    sols_ms,
    baseline_geomean_ms,
    [(raw - centre) / deviation for raw in raw_distances] as distances,
    valid_to
from (select *, list_avg(raw_distances) as centre, greatest(list_stddev_pop(raw_distances), 1e-6) as deviation from ordered)
