-- The SOL score estimated from one geometric-mean latency: the case formula applied to the means.
create or replace macro plain_estimate(latency_ms, baseline_geomean_ms, sol_geomean_ms) as
case when latency_ms > 0 then case_score(latency_ms, baseline_geomean_ms, sol_geomean_ms) end
