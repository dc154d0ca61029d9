-- The greatest factor by which all test cases' latencies can be multiplied while their mean score still reaches the
-- target; null if no factor does. For example, 0.5 means that every case must become twice as fast. The score falls as
-- latencies grow, so bisection finds the factor's logarithm, between -32 and 32.
create or replace macro latency_factor(timed_cases, target_score) as
case when target_score > 0 then exp(nullif(list_reduce(
    [32 / pow(2, halving) for halving in range(33)],
    lambda reached, step: case
        when target_score <= list_avg([
            case_score(timed.latency_ms * exp(reached + step), timed.baseline_ms, timed.sol_ms) for timed in timed_cases
        ]) then reached + step
        else reached
    end,
    -32::double
), -32)) end
