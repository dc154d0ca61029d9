-- The leaderboard as it would be under other bounds and baselines, the latencies at which a test case scores 1 and 0.5.
-- The named table has definition, case_index, baseline_ms and sol_ms. An omitted case or a null keeps its current
-- figure, and an unknown case is an error. The estimated effect of the change is added to each published score, and
-- each user's best result is then chosen anew.
-- The output has the columns of `leaderboard` for that result, except that the ranks stay the user's current ranks. It
-- adds rescored_sol_score and rescored_rank. Both are null on a board that the change affects if its current bounds are
-- placeholders or missing.
create or replace macro rescore(bounds_table) as table
-- This CTE comes first, so that no other CTE can shadow the caller's table by having the same name.
with cases_to_rescore as (
    select distinct
        "table for rescore".definition::varchar as definition,
        "table for rescore".case_index::double as case_index,
        "table for rescore".baseline_ms::double as new_baseline_ms,
        "table for rescore".sol_ms::double as new_sol_ms
    -- The alias is worded for users, since DuckDB's error for a missing column quotes it.
    from query_table(bounds_table) as "table for rescore"
),

proposed as materialized (
    select
        definition,
        case_index,
        baseline_ms,
        sol_ms,
        coalesce(new_baseline_ms, baseline_ms) as to_baseline_ms,
        coalesce(new_sol_ms, sol_ms) as to_sol_ms,
        case
            when axes is null then 'is unknown; the view `cases` lists the known ones'
            when count(*) over (partition by definition, case_index) > 1 then 'is given twice, with different figures'
            when least(new_baseline_ms, new_sol_ms) < 0 or not isfinite(greatest(new_baseline_ms, new_sol_ms))
                then 'has a negative or infinite figure, or one that is not a number'
        end as fault
    from cases_to_rescore
    left join core.current_cases using (definition, case_index)
),

verdict as (
    select min(printf(
        'rescore: case %s of %s %s', coalesce(printf('%g', case_index), 'null'), coalesce(definition, 'null'), fault
    )) as first_fault
    from proposed
),

moved as (
    select * from proposed where to_baseline_ms is distinct from baseline_ms or to_sol_ms is distinct from sol_ms
),

affected as materialized (
    select result_id, submission_id, definition, gpu, results.latency_ms, listed.avg_speedup
    from core.results
    semi join moved using (definition)
    left join (select submission_id, latency_ms, avg_speedup from core.scored_submissions) as listed
        using (submission_id, latency_ms)
    where is_current and gpu in (select gpu from core.bounds)
),

timed as (
    select
        result_id,
        definition,
        case_index,
        case when exact.case_index is null then modelled.latency_ms else exact.latency_ms end as latency_ms
    from modelled_cases('affected') as modelled
    inner join (select result_id, submission_id from affected) using (result_id)
    left join core.scored_cases as exact using (submission_id, definition, case_index)
),

-- Added as integers, whose sum does not depend on the order in which threads deliver them.
effects as (
    select
        result_id,
        sum(coalesce(try_cast(
            1e12 * (case_score(latency_ms, to_baseline_ms, to_sol_ms) - case_score(latency_ms, baseline_ms, sol_ms))
            as bigint
        ), 0)) / count(*) / 1e12 as effect
    from timed
    left join moved using (definition, case_index)
    group by result_id
),

rescored as (
    select
        results.*,
        case
            when affected.result_id is null or effect = 0 then sol_score
            when effect is not null then round(least(greatest(sol_score + effect, 0), 1), 6)
        end as rescored_sol_score
    from core.results
    left join affected on results.result_id = affected.result_id
    left join effects on results.result_id = effects.result_id
    where is_current
),

entries as (
    select *
    from rescored
    qualify row_number() over (
        partition by group_id, entrant_id
        order by rescored_sol_score desc, result_id in (select result_id from core.entries where valid_to is null) desc, sort_key desc
    ) = 1
)

select
    today.* replace (
        entries.submission_id as submission_id,
        entries.latency_ms as latency_ms,
        entries.sol_score as published_sol_score,
        entries.recomputed_sol_score as recomputed_sol_score,
        entries.score_method as score_method,
        entries.recomputed_speedup as recomputed_speedup,
        entries.fast_1_count as fast_1_count,
        entries.fast_1_total as fast_1_total,
        entries.is_below_bound as is_below_bound,
        entries.submitted_at as submitted_at,
        entries.document as document,
        entries.board_submission_id as board_submission_id
    ),
    rescored_sol_score,
    case when rescored_sol_score is not null then row_number() over (
        partition by entries.group_id order by rank_order(rescored_sol_score, entries.submitted_at) desc, sort_key desc
    ) end as rescored_rank
from entries
inner join core.current_ranks as today
    on entries.definition is not distinct from today.definition and entries.gpu = today.gpu
    and entries.stack_version = today.stack_version and entries.user_id is not distinct from today.user_id
    and entries.username is not distinct from today.username
order by today.definition, today.gpu, today.stack_version, rescored_rank, today.rank
-- Raises the first fault in the caller's table; with no fault the limit is null, which is no limit. In a `where`, the
-- check would be skipped whenever the caller's own filter left no rows.
limit (select error(first_fault)::bigint from verdict where first_fault is not null)
