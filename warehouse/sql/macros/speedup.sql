-- How many times faster a latency is than the scoring baseline, both being geometric means.
create or replace macro speedup(latency_ms, baseline_geomean_ms) as baseline_geomean_ms / nullif(latency_ms, 0)
