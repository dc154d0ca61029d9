-- Solves for sigma in the model of modelled_cases, where a case's speedup is proportional to exp(sigma * headroom), so
-- that the speedups' arithmetic mean is `ratio` times their geometric mean. It takes four steps of Newton's method on a
-- convex function, from the sigma that would be exact for normally distributed headrooms.
create or replace macro speedup_spread(headrooms, ratio) as
case when ratio > 1 + 1e-9 and len(headrooms) > 1 then list_reduce(
    [0, 0, 0, 0]::double[],
    lambda sigma, unused: [
        sigma - ln(list_avg(gains) / ratio) * list_sum(gains) / list_dot_product(gains, headrooms)
        for gains in [[exp(sigma * headroom) for headroom in headrooms]]
    ][1],
    sqrt(2 * ln(ratio))
) else 0 end
