-- One row per definition (a benchmark problem) and GPU with its baseline and bound, the latencies that score 0.5 and 1.
-- NVIDIA publishes both for the B200 alone. A bound that NVIDIA marks as a dummy becomes null.
-- Grain: definition, gpu
-- Storage: table
select
    definition,
    'B200' as gpu,
    nullif(baseline_geomean_ms, 0) as baseline_geomean_ms,
    if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms
from core.current_definitions
where current_definitions.baseline_geomean_ms is not null
