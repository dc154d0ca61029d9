-- The latency at which a test case gets a given score, or null if none does. baseline_ms scores 0.5, and sol_ms 1.
create or replace macro latency_for_score(sol_score, baseline_ms, sol_ms) as
case when sol_score > 0 and baseline_ms > sol_ms then sol_ms + (baseline_ms - sol_ms) * (1 / sol_score - 1) end
