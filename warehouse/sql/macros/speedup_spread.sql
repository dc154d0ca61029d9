-- How unequal the speedups of a kernel's test cases must be for their arithmetic mean to be `ratio` times their
-- geometric mean. A case's speedup is taken as proportional to exp(sigma * distance), where its distance says how far
-- its baseline latency is from the fastest possible. Distances have mean 0 and standard deviation 1. The macro returns
-- sigma after four steps of Newton's method, from the value that would be exact for normally distributed distances.
create or replace macro speedup_spread(distances, ratio) as
case when ratio > 1 + 1e-9 and len(distances) > 1 then list_reduce(
    [0, 0, 0, 0]::double[],
    lambda sigma, unused: [
        sigma - ln(list_avg(gains) / ratio) * list_sum(gains) / list_dot_product(gains, distances)
        for gains in [[exp(sigma * distance) for distance in distances]]
    ][1],
    sqrt(2 * ln(ratio))
) else 0 end
