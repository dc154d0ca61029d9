-- How far the log speedup of one of n cases can lie over (side 1) or under (side -1) their mean, when the arithmetic
-- mean of the speedups is 1 + excess times the geometric one: it is furthest when all the others are equal. Newton's
-- method starts outside the root of a convex function, so every step stays outside, and stopping early is safe.
create or replace macro lone_case_reach(n, excess, side) as
case when n = 1 then 0 else list_reduce(
    [0, 0, 0, 0]::double[],
    lambda u, unused: u - (exp(u) + (n - 1) * exp(-u / (n - 1)) - n * (1 + excess)) / (exp(u) - exp(-u / (n - 1))),
    case when side = 1 then 1 else 1 - n end * least(sqrt(2 * n * excess), ln(n * (1 + excess)))
) end
