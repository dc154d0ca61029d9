-- One row per definition and GPU that has a baseline. NVIDIA publishes baselines and bounds for the B200 alone, and
-- a dummy bound is no bound.
select definition, 'B200' as gpu, baseline_geomean_ms, if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms
from core.definitions
where baseline_geomean_ms is not null
