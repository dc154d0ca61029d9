-- Local trials scored as a whole: one row per run of trial_cases, with the rank that it would take on a stack's board
-- and the gap to the place above. The latency and the speedup cover the cases that passed. A run has no rank unless
-- every case passed, nor on an incomplete board without a known entrant. max_slowdown is the greatest factor on all its
-- latencies at which it keeps that rank; null if there is no place below.
create or replace macro trial_scores(trials_table, stack) as table
with recursive scored_cases as (
    select * from trial_cases(trials_table)
),

totals as (
    select
        run_id,
        definition,
        list_avg(list(sol_score order by case_index)) as sol_score,
        list_geomean(list(latency_ms order by case_index) filter (where status = 'PASSED')) as geomean_ms,
        list_geomean(list(baseline_ms order by case_index) filter (where status = 'PASSED')) as timed_baseline_ms,
        list_geomean(list(sol_ms order by case_index) filter (where is_below_bound is not null)) as timed_sol_ms,
        count(*) filter (where latency_ms < baseline_ms) as fast_1_count,
        count(*) as fast_1_total,
        count(*) filter (where status = 'PASSED') as passed_count
    from scored_cases
    group by run_id, definition
),

-- Scores are published with six decimals, and a trial would be newer than every ranked result.
rivals as (
    select
        run_id,
        username,
        rank,
        published_sol_score,
        sol_score is not null
        and rank_order(published_sol_score, submitted_at) > rank_order(round(sol_score, 6), 'infinity') as is_ahead
    from totals
    inner join core.bounds using (definition)
    inner join leaderboard using (definition, gpu)
    where stack_version = stack
),

places as (
    select
        run_id,
        count(*) as entrants,
        count(*) filter (where is_ahead) as ahead,
        arg_max(username, rank) filter (where is_ahead) as next_username,
        min(published_sol_score) filter (where is_ahead) as next_sol_score,
        max(published_sol_score) filter (where not is_ahead) as chasing_sol_score
    from rivals
    group by run_id
),

-- The score falls as the latencies grow, so bisection finds the factor, by its logarithm.
bisection (run_id, chasing_sol_score, step, kept, lost) as (
    select run_id, chasing_sol_score, 0, 0::double, 32::double from places where chasing_sol_score > 0
    union all
    select
        run_id,
        chasing_sol_score,
        step + 1,
        case when slower_score >= chasing_sol_score then (kept + lost) / 2 else kept end,
        case when slower_score >= chasing_sol_score then lost else (kept + lost) / 2 end
    from (
        select bisection.*, avg(case_score(latency_ms * exp((kept + lost) / 2), baseline_ms, sol_ms)) as slower_score
        from bisection
        inner join scored_cases using (run_id)
        where step < 32
        group by all
    )
),

placed as (
    select
        *,
        sol_score is not null and passed_count = fast_1_total and (is_complete(doubts, null, null) or entrants > 0) as has_rank
    from totals
    left join core.bounds using (definition)
    left join places using (run_id)
    left join (select run_id, exp(max(kept)) as max_slowdown from bisection group by run_id) using (run_id)
    left join (select * from core.doubts where stack_version = stack) using (definition, gpu)
)

select
    run_id,
    definition,
    gpu,
    stack as stack_version,
    sol_score,
    geomean_ms as latency_ms,
    speedup(geomean_ms, timed_baseline_ms) as speedup,
    fast_1_count,
    fast_1_total,
    passed_count,
    case when has_rank then coalesce(ahead, 0) + 1 end as rank,
    coalesce(entrants, 0) as entrants,
    case when has_rank then next_username end as next_username,
    case when has_rank then next_sol_score - sol_score end as gap_to_next,
    is_complete(doubts, null, null) as is_complete,
    geomean_ms < timed_sol_ms as is_below_bound,
    case when has_rank then max_slowdown end as max_slowdown
from placed
