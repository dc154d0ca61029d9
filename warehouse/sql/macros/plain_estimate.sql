-- Estimates a result's score without per-case timings, by applying case_score to the geometric means over its cases.
create or replace macro plain_estimate(latency_ms, baseline_geomean_ms, sol_geomean_ms) as
case when latency_ms > 0 then case_score(latency_ms, baseline_geomean_ms, sol_geomean_ms) end
