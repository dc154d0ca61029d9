-- The SOL score estimated from one geometric-mean latency: the case formula applied to the means.
create or replace macro plain_estimate(latency_ms, baseline_geomean_ms, sol_geomean_ms) as
if(latency_ms > 0, case_score(latency_ms, baseline_geomean_ms, sol_geomean_ms), null)
