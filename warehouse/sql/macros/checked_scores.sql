-- Adds to each row of the named table the interval in which its SOL score must lie (score_low, score_high), and whether
-- the published score does (is_possible). The table needs submission_id, latency_ms, avg_speedup, fast_1_count,
-- fast_1_total, sol_score, and the bounds_id of the bounds to check against. Rows are independent, so a filter on the
-- output skips the work for the other rows. docs/internals/score-intervals.md has the proof.
-- A SOL score is a mean over cases (input shapes). A case scores 0.5 at its baseline latency and 1 at its bound.
create or replace macro checked_scores(runs_table) as table
with timings as (
    select submission_id, list(latency_ms order by case_index) as timings_ms from core.scored_cases group by submission_id
),

-- `gain` is the geometric mean of the cases' speedups, and `mean` is their arithmetic mean divided by `gain`. The
-- slacks allow for the rounding of the published figures.
figures as (
    select
        runs.*,
        timings_ms,
        baselines_ms,
        sols_ms,
        len(sols_ms) as n,
        speedup(latency_ms, baseline_geomean_ms) as gain,
        -- Ignore a listed speedup that equals the geometric mean, since the site may have listed that mean instead.
        case when n = 1 or not is_geometric_speedup(avg_speedup, gain, latency_ms) then avg_speedup / gain end as mean,
        case when mean is null and fast_1_total = n and fast_1_count between 0 and n then fast_1_count end as fast_count,
        5e-5 / gain + 1e-12 as mean_slack,
        -ln(greatest(1 - 5e-7 / latency_ms, 1e-300)) + 1e-12 as log_slack,
        (mean + mean_slack) * exp(log_slack) - 1 as most_excess,
        -- An arithmetic mean is never under the geometric mean, and with a single case the two are equal.
        most_excess < 0 or (n = 1 and mean - mean_slack > exp(log_slack)) as is_inconsistent
    from query_table(runs_table) as runs
    left join core.bounds_versions using (bounds_id)
    left join timings using (submission_id)
    -- The sort is only for speed. It repacks the joins' small batches, and each batch has a high fixed cost below.
    order by submission_id
),

-- `excess` is the greatest value of `mean` - 1 that the rounding allows. It is null for figures too extreme for
-- doubles, which then get the interval from 0 to 1.
workable as (
    select
        *,
        case when gain between 1e-6 and 1e6 and most_excess between 0 and 1000 then greatest(most_excess, 1e-9) end
            as excess,
        -- If all cases beat the baseline, or none does, a case's speedup is most extreme when the others equal 1.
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

-- Score each case at the speedup `gain`, and a step slower and faster. The three scores give the score's slope and
-- curvature, which the macro score_limit uses to make the interval narrow.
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
            -- Rounding can put `mean` under 1, or off 1 for a single case. The estimated score then assumes equal
            -- speedups, so the slack must allow a mean of 1.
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
            -- The arithmetic mean is unknown, and these zeros make score_limit ignore it.
            'curvature': 0,
            'stiffness': 0
        } end as known
    from shaped
),

-- The macros are called in list comprehensions so that DuckDB expands each only once. Planning the query takes longer
-- than checking a row.
limits as (
    select
        *,
        case when known is not null then [score_limit(side, known) for side in [-1, 1]] end as proven,
        -- A case that beats its baseline scores over 0.5. Any other case scores at most 0.5, unless its bound is no
        -- faster than its baseline. So 3 fast cases out of 4 allow a score from 3/8 to 7/8.
        fast_count / (2 * n) as counted_low,
        (n + fast_count + least(len([share for share in shares if share >= 1]), n - fast_count)) / (2 * n)
            as counted_high,
        -- Per-case timings are rounded too, so score them at both ends of their rounding as well as unchanged.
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
