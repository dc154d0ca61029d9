-- How many times faster a latency is than the baseline (which scores 0.5). Both are geometric means over test cases.
create or replace macro speedup(latency_ms, baseline_geomean_ms) as baseline_geomean_ms / nullif(latency_ms, 0)
