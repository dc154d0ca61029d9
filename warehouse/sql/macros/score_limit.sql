-- A number that a SOL score cannot exceed (side 1) or fall under (side -1), given the struct that checked_scores makes.
-- Any two weights prove a limit: the mean height of case_peaks, plus what the known means of ln(y) and y give back.
-- These are chosen so that the cases' peaks lie about as far apart as their speedups are known to.
create or replace macro score_limit(side, known) as
[side * known.curvature + known.stiffness]
.list_transform(lambda weight: {'weight': weight, 'log_weight': side * known.slope - weight})
.list_transform(lambda w: side * least(
    greatest(side, 0),
    list_avg(case_peaks(known.shares, known.gain, known.lowest, known.highest, side, w.log_weight, w.weight))
    + w.weight * known.mean + abs(w.weight) * known.mean_slack + abs(w.log_weight) * known.log_slack
))[1]
