-- A step of "The proof" in docs/internals/score-intervals.md, which limits a score from above (side 1) or below (-1).
-- It gives each case's maximum of the height `side * case_score - log_weight * ln(y) - weight * y`, for y between
-- lowest and highest. y is the case's speedup divided by `gain`, the geometric mean of all the speedups. `shares` has
-- each case's bound (the latency that scores 1) divided by its baseline (the latency that scores 0.5).
create or replace macro case_peaks(shares, gain, lowest, highest, side, log_weight, weight) as
(shares)
-- A case that is slower than its bound scores a x / (1 + c x) at speedup x. Both a and c are divisors below, so they
-- are kept away from 0.
.list_transform(lambda share: {
    'sol': share * gain,
    'a': greatest(1 - share, 1e-12),
    'c': case when abs(1 - 2 * share) < 1e-7 then 1e-7 else greatest(1 - 2 * share, -1) end
})
-- The height's derivative is 0 at the roots of t^3 + p t + q, where t = 1 / (1 + c x) - 1/3.
.list_transform(lambda k: {
    'sol': k.sol,
    'c': k.c,
    'p': side * (log_weight * k.c - weight / gain) / k.a - 1 / 3,
    'q': side * (log_weight * k.c + 2 * weight / gain) / (3 * k.a) - 2 / 27
})
.list_transform(lambda k: struct_insert(k, discriminant := k.q * k.q / 4 + k.p * k.p * k.p / 27))
-- Cardano's formula where there is one real root, and Viete's where there are three.
.list_transform(lambda k: struct_insert(
    k,
    cardano := case
        when k.discriminant >= 0 then cbrt(abs(k.q) / 2 + sqrt(k.discriminant)) * case when k.q < 0 then 1 else -1 end
    end,
    radius := case when k.discriminant < 0 then sqrt(-k.p / 3) end,
    cosine := case
        when k.discriminant < 0 then cos(acos(greatest(-1, least(1, 1.5 * k.q / k.p / sqrt(-k.p / 3)))) / 3)
    end
))
.list_transform(lambda k: {
    'sol': k.sol,
    'c': k.c,
    'one': coalesce(2 * k.radius * k.cosine, k.cardano - k.p / (3 * k.cardano)),
    'other': k.radius * (sqrt(3 - 3 * k.cosine * k.cosine) - k.cosine)
})
-- The maximum lies at an end of the range, at the bound, or where the derivative is 0 on either side of the bound. The
-- score can jump at the bound, so the point tried there lies just on the side where the height is greater.
.list_transform(lambda k: {
    'sol': k.sol,
    'points': [
        least(greatest(y, lowest), highest)
        for y in [
            lowest,
            highest,
            (1 + side * 1e-12) / k.sol,
            -log_weight / weight,
            (1 / (1 / 3 + k.one) - 1) / (k.c * gain),
            (1 / (1 / 3 + k.other) - 1) / (k.c * gain),
            (1 / (1 / 3 - k.one - k.other) - 1) / (k.c * gain)
        ]
    ]
})
.list_transform(lambda k: list_max([
    side * case_score(1 / y, gain, k.sol) - log_weight * ln(y) - weight * y for y in k.points
]))
