-- An upper (side 1) or lower (side -1) limit on a result's score, which is the mean score of its cases (input shapes),
-- when their timings are unknown. Let y be a case's speedup divided by the geometric mean of all the speedups. The
-- published figures, summed up in `known`, give the means of y and ln(y). So a weighted sum of y and ln(y) can be taken
-- from each case's score, and its mean added back. case_peaks finds each case's extreme of what remains. Any two
-- weights give a valid limit; these make it tight. See "The proof" in docs/internals/score-intervals.md.
create or replace macro score_limit(side, known) as
[side * known.curvature + known.stiffness]
.list_transform(lambda weight: {'weight': weight, 'log_weight': side * known.slope - weight})
.list_transform(lambda w: side * least(
    greatest(side, 0),
    list_avg(case_peaks(known.shares, known.gain, known.lowest, known.highest, side, w.log_weight, w.weight))
    + w.weight * known.mean + abs(w.weight) * known.mean_slack + abs(w.log_weight) * known.log_slack
))[1]
