-- The sigma for which speedups in proportion to exp(sigma * headroom) have an arithmetic mean `ratio` times their
-- geometric one. Newton's method starts from the answer for normal headrooms, and solves a convex function.
create or replace macro speedup_spread(headrooms, ratio) as
case when ratio > 1 + 1e-9 and len(headrooms) > 1 then list_reduce(
    [0, 0, 0, 0]::double[],
    lambda sigma, unused: [
        sigma - ln(list_avg(gains) / ratio) * list_sum(gains) / list_dot_product(gains, headrooms)
        for gains in [[exp(sigma * headroom) for headroom in headrooms]]
    ][1],
    sqrt(2 * ln(ratio))
) else 0 end
