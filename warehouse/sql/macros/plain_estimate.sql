-- Estimates a result's score by treating it as a single test case, with the geometric means of its cases' latencies.
create or replace macro plain_estimate(latency_ms, baseline_geomean_ms, sol_geomean_ms) as
case when latency_ms > 0 then case_score(latency_ms, baseline_geomean_ms, sol_geomean_ms) end
