-- An estimate of the latency at which a result would reach a rival's score. The result's own latency is scaled along
-- the score curve, so that the curve's error largely cancels. Without bounds or a result, it is the rival's latency if
-- that is lower, and else the same scaling with a bound of 0, which errs on the demanding side.
create or replace macro latency_to_match(
    sol_score, latency_ms, rival_sol_score, rival_latency_ms, baseline_ms, sol_ms
) as
coalesce(
    latency_ms * latency_for_score(rival_sol_score, baseline_ms, sol_ms)
    / nullif(latency_for_score(sol_score, baseline_ms, sol_ms), 0),
    case when rival_latency_ms >= latency_ms then null else rival_latency_ms end,
    latency_ms * latency_for_score(rival_sol_score, 1, 0) / nullif(latency_for_score(sol_score, 1, 0), 0)
)
