-- An upper (side 1) or lower (side -1) limit on a SOL score. `known` is the struct that checked_scores builds.
-- The limit is the mean of case_peaks, with the weighted terms that case_peaks subtracted added back from the known
-- means of y and ln(y). Any two weights give a valid limit: see "The proof" in docs/internals/score-intervals.md. To make it tight, these
-- weights place the cases' peaks about as far apart as their speedups are known to be.
create or replace macro score_limit(side, known) as
[side * known.curvature + known.stiffness]
.list_transform(lambda weight: {'weight': weight, 'log_weight': side * known.slope - weight})
.list_transform(lambda w: side * least(
    greatest(side, 0),
    list_avg(case_peaks(known.shares, known.gain, known.lowest, known.highest, side, w.log_weight, w.weight))
    + w.weight * known.mean + abs(w.weight) * known.mean_slack + abs(w.log_weight) * known.log_slack
))[1]
