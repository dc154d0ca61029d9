-- The SOL score estimated from a geometric-mean latency, for one row of core.bounds. A listed arithmetic-mean
-- speedup shows how far the cases spread; without one, the case formula is applied to the means.
create or replace macro estimated_score(latency_ms, listed_speedup, bounds) as
case
    when latency_ms is null or latency_ms <= 0 then null
    when bounds.sol_geomean_ms > 0 and listed_speedup * latency_ms / nullif(bounds.baseline_geomean_ms, 0) > 1.0001
        then list_avg([
            case_score(
                shape.baseline_ms * latency_ms / bounds.baseline_geomean_ms
                / exp(shape.headroom * sqrt(2 * ln(listed_speedup * latency_ms / bounds.baseline_geomean_ms))),
                shape.baseline_ms,
                shape.sol_ms
            ) for shape in bounds.shapes
        ])
    else case_score(latency_ms, bounds.baseline_geomean_ms, bounds.sol_geomean_ms)
end
