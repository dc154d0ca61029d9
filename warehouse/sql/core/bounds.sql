-- One row per definition and GPU that has a baseline. NVIDIA publishes baselines and bounds for the B200 alone, and
-- a dummy bound is no bound. A shape's headroom is its ln(baseline / bound), standardised within the definition.
with logs as (
    select
        definition,
        list({'baseline_ms': baseline_ms, 'sol_ms': sol_ms, 'gap': try(ln(baseline_ms / nullif(sol_ms, 0)))}
             order by case_index) as shapes
    from core.cases
    group by definition
),

spread as (
    select
        *,
        list_avg([shape.gap for shape in shapes]) as centre,
        list_stddev_pop([shape.gap for shape in shapes]) as deviation
    from logs
)

select
    definition,
    'B200' as gpu,
    baseline_geomean_ms,
    if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms,
    [
        {
            'baseline_ms': shape.baseline_ms,
            'sol_ms': shape.sol_ms,
            'headroom': if(deviation > 1e-12, (shape.gap - centre) / deviation, 0)
        } for shape in shapes
    ] as shapes
from core.definitions
inner join spread using (definition)
where baseline_geomean_ms is not null
