-- Scores each local run in a table of trials (each is one timing of one test case), with the rank that it would take on
-- the board for `stack`, a version of the evaluation software. The latency and the speedup cover the cases that passed.
-- A run has no rank if any case did not pass, or if the board may lack results and has no known entrant.
-- max_slowdown is the greatest factor by which all the run's latencies could grow without losing that rank; null if no
-- slowdown loses it. speedup_to_next and speedup_to_first are the factors by which all its latencies must fall to take
-- the next place up and first place; null if no result is left to beat. Results faster than the bound (the latency that
-- scores 1) do not count as results to beat, and below_bound_ahead says how many of them are ahead.
-- `who := ...` says who would submit: a user's id or name, or a list of them for a team. The id of a user who has not
-- submitted yet will do. With `who`, `rank` is their rank after submitting, so a slower or failed run leaves it as it is.
-- current_rank and current_sol_score describe their best result so far. is_improvement says whether the run would
-- improve either, and standings_gain is what the run would add to their score over all kernels.
create or replace macro trial_scores(trials_table, stack, who := null) as table
with totals as (
    select
        run_id,
        definition,
        list({'latency_ms': latency_ms, 'baseline_ms': baseline_ms, 'sol_ms': sol_ms} order by case_index) as timed_cases,
        list_avg(list(sol_score order by case_index)) as sol_score,
        list_geomean(list(latency_ms order by case_index) filter (where status = 'PASSED')) as geomean_ms,
        list_geomean(list(baseline_ms order by case_index) filter (where status = 'PASSED')) as timed_baseline_ms,
        list_geomean(list(sol_ms order by case_index) filter (where is_below_bound is not null)) as timed_sol_ms,
        count(*) filter (where latency_ms < baseline_ms) as fast_1_count,
        count(*) as fast_1_total,
        count(*) filter (where status = 'PASSED') as passed_count
    from trial_cases(trials_table)
    group by run_id, definition
),

team as (
    select count(*) > 0 as has_user, list(user_id) as ids, list(username) filter (where user_id is null) as names
    from named_users(who)
    where case
        when username is null and json_type(account) = 'VARCHAR' then error(concat('no user has the current name ', account))
        else true
    end
),

board as (
    select
        leaderboard.*,
        min(rank) filter (where coalesce(list_contains(ids, user_id), list_contains(names, username)))
            over (partition by definition, gpu) as own_rank
    from leaderboard
    cross join team
    where stack_version = stack
),

-- The run's score is rounded to six decimals, as a published score is, and wins ties as the newest result. Only results
-- above the team's current best are rivals: the team stays ahead of the rest, however the run does.
entries as (
    select
        run_id,
        board.*,
        own_rank is null or rank < own_rank as is_rival,
        is_rival
        and rank_order(published_sol_score, submitted_at) > rank_order(round(sol_score, 6), 'infinity') as is_ahead,
        is_ahead and is_below_bound is not true as is_target
    from (select run_id, definition, sol_score from totals)
    inner join core.bounds using (definition)
    inner join board using (definition, gpu)
),

places as (
    select
        run_id,
        count(*) as entrants,
        count(*) filter (where is_ahead) as ahead,
        count(*) filter (where is_ahead and not is_target) as below_bound_ahead,
        arg_max(username, rank) filter (where is_target) as next_username,
        min(published_sol_score) filter (where is_target) as next_sol_score,
        max(published_sol_score) filter (where is_target) as first_sol_score,
        max(published_sol_score) filter (where is_rival and not is_ahead) as chasing_sol_score,
        min(own_rank) as current_rank,
        min(published_sol_score) filter (where rank = own_rank) as current_sol_score
    from entries
    group by run_id
),

placed as (
    select
        *,
        sol_score is not null and passed_count = fast_1_total
        and (is_complete(doubts, null, null) or entrants is not null) as has_rank,
        case when has_rank then coalesce(ahead, 0) + 1 when passed_count < fast_1_total then current_rank end as new_rank,
        case
            when not has_user then null
            when passed_count < fast_1_total then 0
            when has_rank then greatest(round(round(sol_score, 6) - coalesce(current_sol_score, 0), 6), 0)
        end as score_gain
    from totals
    cross join team
    left join core.bounds using (definition)
    left join places using (run_id)
    left join (select * from core.doubts where stack_version = stack) using (definition, gpu)
    left join (select definition, is_counted from core.known_definitions) using (definition)
    left join (select definition_count from core.collections where collection = 'all') on true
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
    new_rank as rank,
    coalesce(entrants, 0) as entrants,
    case when has_rank then next_username end as next_username,
    case when has_rank then next_sol_score - sol_score end as gap_to_next,
    is_complete(doubts, null, null) as is_complete,
    geomean_ms < timed_sol_ms as is_below_bound,
    case when has_rank and chasing_sol_score > 0 then greatest(latency_factor(timed_cases, chasing_sol_score), 1) end
        as max_slowdown,
    case when has_rank then 1 / latency_factor(timed_cases, next_sol_score) end as speedup_to_next,
    case when has_rank then 1 / latency_factor(timed_cases, first_sol_score) end as speedup_to_first,
    case when has_rank then coalesce(below_bound_ahead, 0) end as below_bound_ahead,
    case when score_gain is not null then score_gain > 0 or new_rank is distinct from current_rank end as is_improvement,
    current_rank,
    current_sol_score,
    score_gain * case when is_counted then 1 / definition_count else 0 end as standings_gain
from placed
