-- The SOL score of one case: 1 at the speed-of-light bound, 0.5 at the scoring baseline, 0 without a latency.
create or replace macro case_score(latency_ms, baseline_ms, sol_ms) as
case
    when baseline_ms is null or sol_ms is null then null
    when latency_ms is null then 0
    when latency_ms <= sol_ms then 1
    when baseline_ms <= sol_ms then 0
    else (baseline_ms - sol_ms) / ((latency_ms - sol_ms) + (baseline_ms - sol_ms))
end::double
