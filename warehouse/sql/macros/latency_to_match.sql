-- An estimate of the latency at which a result would reach a rival's score. latency_for_score converts a score to a
-- latency, given that baseline_ms scores 0.5 and sol_ms scores 1. The result's latency is scaled by the ratio of the
-- two converted scores, so that the conversion's error largely cancels. If an input to that is null, the estimate is
-- the rival's latency, unless the rival is no faster. Then a sol_ms of 0 is assumed, which errs on the low side.
create or replace macro latency_to_match(
    sol_score, latency_ms, rival_sol_score, rival_latency_ms, baseline_ms, sol_ms
) as
coalesce(
    latency_ms * latency_for_score(rival_sol_score, baseline_ms, sol_ms)
    / nullif(latency_for_score(sol_score, baseline_ms, sol_ms), 0),
    case when rival_latency_ms >= latency_ms then null else rival_latency_ms end,
    latency_ms * latency_for_score(rival_sol_score, 1, 0) / nullif(latency_for_score(sol_score, 1, 0), 0)
)
