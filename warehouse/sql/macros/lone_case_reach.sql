-- How far a test case's log speedup can lie above (side 1) or below (-1) the mean log speedup of n cases, given that
-- the speedups' arithmetic mean is 1 + excess times their geometric mean. A case is furthest out when all the others
-- are equal. Four steps of Newton's method solve for that. They start beyond the root of a convex function and so stay
-- beyond it: stopping early can only overstate the distance, which is safe.
create or replace macro lone_case_reach(n, excess, side) as
case when n = 1 then 0 else list_reduce(
    [0, 0, 0, 0]::double[],
    lambda u, unused: u - (exp(u) + (n - 1) * exp(-u / (n - 1)) - n * (1 + excess)) / (exp(u) - exp(-u / (n - 1))),
    case when side = 1 then 1 else 1 - n end * least(sqrt(2 * n * excess), ln(n * (1 + excess)))
) end
