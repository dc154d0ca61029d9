-- One test case's score: 1 at sol_ms (the fastest latency thought possible), 0.5 at baseline_ms, 0 without a latency.
create or replace macro case_score(latency_ms, baseline_ms, sol_ms) as
case
    when baseline_ms is null or sol_ms is null then null
    when latency_ms is null then 0
    when latency_ms <= sol_ms then 1
    when baseline_ms <= sol_ms then 0
    else (baseline_ms - sol_ms) / ((latency_ms - sol_ms) + (baseline_ms - sol_ms))
end::double
