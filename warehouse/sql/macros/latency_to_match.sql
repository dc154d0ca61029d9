-- An estimate of the latency at which a result would reach a rival's score. The result's own latency is multiplied by
-- latency_for_score of the rival's score, and divided by latency_for_score of its own score, so that the formula's
-- error largely cancels. If the bound or the result's own figures are null, the estimate is the rival's latency. If the
-- bound is null and the rival is no faster, a bound of 0 is assumed instead, which errs towards too low a latency.
create or replace macro latency_to_match(
    sol_score, latency_ms, rival_sol_score, rival_latency_ms, baseline_ms, sol_ms
) as
coalesce(
    latency_ms * latency_for_score(rival_sol_score, baseline_ms, sol_ms)
    / nullif(latency_for_score(sol_score, baseline_ms, sol_ms), 0),
    case when rival_latency_ms >= latency_ms then null else rival_latency_ms end,
    latency_ms * latency_for_score(rival_sol_score, 1, 0) / nullif(latency_for_score(sol_score, 1, 0), 0)
)
