-- The latency at which a case gets a given score between 0 and 1: the inverse of case_score. Null if no latency does.
create or replace macro latency_for_score(sol_score, baseline_ms, sol_ms) as
case when sol_score > 0 and baseline_ms > sol_ms then sol_ms + (baseline_ms - sol_ms) * (1 / sol_score - 1) end
