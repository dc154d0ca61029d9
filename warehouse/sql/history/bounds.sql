-- One row per definition and GPU that has a scoring baseline. NVIDIA publishes baselines and speed-of-light bounds for
-- the B200 alone. A bound that NVIDIA marks as a dummy becomes null.
-- Grain: definition, gpu
-- Storage: table
select
    definition,
    'B200' as gpu,
    nullif(baseline_geomean_ms, 0) as baseline_geomean_ms,
    if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms
from core.current_definitions
where current_definitions.baseline_geomean_ms is not null
