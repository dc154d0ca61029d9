-- The named table's rows with score_low, score_high and is_possible. It has submission_id, latency_ms, avg_speedup,
-- fast_1_count, fast_1_total, sol_score and the bounds_id to hold them against. Each row is worked out alone, so a
-- filter on the result saves the work for the others. docs/scoring.md has the proof.
create or replace macro checked_scores(runs_table) as table
with timings as (
    select submission_id, list(latency_ms order by case_index) as timings_ms from core.scored_cases group by submission_id
),

-- Speedups are in units of `gain`, their geometric mean. The slacks allow for the rounding of the published figures.
figures as (
    select
        runs.*,
        timings_ms,
        baselines_ms,
        sols_ms,
        len(sols_ms) as n,
        speedup(latency_ms, baseline_geomean_ms) as gain,
        -- A listed speedup that equals the geometric one may not be an arithmetic mean at all, so it tells nothing.
        case when n = 1 or not is_geometric_speedup(avg_speedup, gain, latency_ms) then avg_speedup / gain end as mean,
        case when mean is null and fast_1_total = n and fast_1_count between 0 and n then fast_1_count end as fast_count,
        5e-5 / gain + 1e-12 as mean_slack,
        -ln(greatest(1 - 5e-7 / latency_ms, 1e-300)) + 1e-12 as log_slack,
        (mean + mean_slack) * exp(log_slack) - 1 as most_excess,
        -- An arithmetic mean is never under the geometric one, and for one case it is the same.
        most_excess < 0 or (n = 1 and mean - mean_slack > exp(log_slack)) as is_inconsistent
    from query_table(runs_table) as runs
    left join core.bounds_versions using (bounds_id)
    left join timings using (submission_id)
    -- Joins hand on a few rows at a time, and each batch has a high fixed cost below. A sort makes full batches.
    order by submission_id
),

-- Figures so extreme that doubles would fail get no excess, and so the interval from 0 to 1.
workable as (
    select
        *,
        case when gain between 1e-6 and 1e6 and most_excess between 0 and 1000 then greatest(most_excess, 1e-9) end
            as excess,
        -- If all cases lie on one side of the baseline, one is furthest out when the others are at the baseline.
        case when gain between 1e-6 and 1e6 and ((fast_count = n and gain > 1) or (fast_count = 0 and gain < 1))
            then (n - 1) * ln(gain) + sign(gain - 1) * n * log_slack
        end as furthest_log,
        case
            when furthest_log is null then least(2 * sqrt(2 * excess), 3)
            else least(abs(ln(gain)) / 2 + 1e-6, 0.5)
        end as reach,
        list_transform(sols_ms, lambda sol, i: least(sol / baselines_ms[i], 1e9)) as shares
    from figures
),

-- The weights of score_limit come from how each case's score slopes and bends around the common gain.
samples as (
    select
        *,
        [
            {
                'slower': case_score(exp(reach) / gain, 1, share),
                'level': case_score(1 / gain, 1, share),
                'faster': case_score(exp(-reach) / gain, 1, share)
            }
            for share in shares
        ] as scores
    from workable
),

shaped as (
    select
        *,
        [(score.faster - score.slower) / (2 * reach) for score in scores] as slopes,
        [(score.faster + score.slower - 2 * score.level) / (reach * reach) for score in scores] as curvatures,
        lone_case_reach(n, excess, -1) - log_slack as lowest_log
    from samples
),

summed_up as (
    select
        *,
        case when excess is not null and lowest_log > -700 then {
            'shares': shares,
            'gain': gain,
            'mean': mean,
            -- Rounding can put the listed mean on the wrong side of 1. The estimate then has even speedups: allow them.
            'mean_slack': greatest(mean_slack, 1 - mean, case when n = 1 then mean - 1 end),
            'log_slack': log_slack,
            'lowest': exp(lowest_log),
            'highest': exp(lone_case_reach(n, excess, 1) + log_slack),
            'slope': list_avg(slopes),
            'curvature': list_avg(curvatures),
            'stiffness': list_stddev_pop(slopes) / sqrt(2 * excess) + list_stddev_pop(curvatures)
        } when abs(furthest_log) < 700 then {
            'shares': shares,
            'gain': gain,
            'mean': 0,
            'mean_slack': 0,
            'log_slack': log_slack,
            'lowest': least(1 / gain, exp(furthest_log)),
            'highest': greatest(1 / gain, exp(furthest_log)),
            'slope': list_avg(slopes),
            -- The arithmetic mean is not known, so these give it no weight.
            'curvature': 0,
            'stiffness': 0
        } end as known
    from shaped
),

-- Lists, so that each macro is expanded once: planning takes longer than checking one row.
limits as (
    select
        *,
        case when known is not null then [score_limit(side, known) for side in [-1, 1]] end as proven,
        -- A case scores over 0.5 if it beats its baseline, and else at most 0.5, unless its bound is no faster.
        fast_count / (2 * n) as counted_low,
        (n + fast_count + least(len([share for share in shares if share >= 1]), n - fast_count)) / (2 * n)
            as counted_high,
        -- Per-case timings are rounded too, so a score may lie a little to either side of their point.
        case when timings_ms is not null then [
            timed_score(timings_ms, delay_ms, baselines_ms, sols_ms) for delay_ms in [5e-7, 0, -5e-7]
        ] end as timed
    from summed_up
)

select
    * exclude (
        timings_ms, baselines_ms, sols_ms, n, gain, mean, mean_slack, log_slack, most_excess, is_inconsistent, excess,
        fast_count, furthest_log, reach, shares, scores, slopes, curvatures, lowest_log, known, proven, counted_low,
        counted_high, timed
    ),
    -- A millionth is added for the error of floating point. Rounding outwards allows for the score's own rounding.
    case
        when timings_ms is not null then timed[2]
        when bounds_id is null or is_inconsistent then null
        else greatest(floor(greatest(proven[1], counted_low) * 1e6 - 1) / 1e6, 0)
    end as score_low,
    case
        when timings_ms is not null then timed[2]
        when bounds_id is null or is_inconsistent then null
        else least(ceil(least(proven[2], counted_high) * 1e6 + 1) / 1e6, 1)
    end as score_high,
    case
        when timings_ms is not null then sol_score between timed[1] - 1e-6 and timed[3] + 1e-6
        when is_inconsistent then false
        else sol_score between score_low and score_high
    end as is_possible
from limits
