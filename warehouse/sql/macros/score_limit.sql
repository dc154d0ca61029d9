-- A number that a SOL score cannot exceed (side 1) or fall under (side -1), given the struct that checked_scores makes.
-- Any two weights prove a limit: the mean height of case_peaks, plus what the known means of ln(y) and y give back.
-- Three rounds move the weights towards those whose peaks have these means, and the tightest limit is kept.
create or replace macro score_limit(side, known) as
side * list_reduce(
    [{'step': step, 'best': 0, 'slope': 0, 'stiffness': 0} for step in [1, 0.6, 0.36]::double[]],
    lambda search, next: [{'weight': side * known.curvature + search.stiffness}]
        .list_transform(lambda trial: struct_insert(trial, log_weight := search.slope - trial.weight))
        .list_transform(lambda trial: struct_insert(trial, peaks := case_peaks(
            known.shares, known.gain, known.lowest, known.highest, side, trial.log_weight, trial.weight
        )))
        .list_transform(lambda trial: {
            'proven': list_avg([peak.height for peak in trial.peaks]) + trial.weight * known.mean
                + abs(trial.weight) * known.mean_slack + abs(trial.log_weight) * known.log_slack,
            'mean_log': list_avg([ln(peak.y) for peak in trial.peaks]),
            'excess': list_avg([peak.y - 1 - ln(peak.y) for peak in trial.peaks])
        })
        .list_transform(lambda trial: {
            'step': next.step,
            'best': least(search.best, trial.proven),
            'slope': search.slope + 0.5 * next.step * search.stiffness * trial.mean_log
                * sqrt(known.excess / greatest(known.excess, trial.excess)),
            'stiffness': search.stiffness
                * exp(0.8 * next.step * (trial.excess - known.excess) / (trial.excess + known.excess))
        })[1],
    {'step': 0::double, 'best': greatest(side, 0)::double, 'slope': side * known.slope, 'stiffness': known.stiffness}
).best
