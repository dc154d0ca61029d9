-- NVIDIA's ranking at a moment, or now if it is null: each user's best result by published score, and on a tie
-- the newer result first. `leaderboard` and `leaderboard_as_of` both come from it.
create or replace macro ranked_results(moment) as table
with best as (
    select arg_max(result_id, entry_order(sol_score, is_on_board, has_board_time, sort_key)) as result_id
    from core.results
    where case
        when moment is null then is_current
        else submitted_at <= moment and (ended_at is null or ended_at > moment)
    end
    group by group_id, entrant_id
),

boards_then as (
    select group_id, content_id
    from core.boards
    where scope = 'kernel' and case
        when moment is null then valid_to is null
        else valid_from <= moment and (valid_to is null or valid_to > moment)
    end
),

published as (
    select group_id, user_id, rank from rows_on('boards_then')
),

complete as (
    select definition, gpu, stack_version
    from core.complete_spans
    where case
        when moment is null then complete_until is null
        else complete_from <= moment and (complete_until is null or complete_until > moment)
    end
)

select
    results.definition,
    results.gpu,
    results.stack_version,
    row_number() over (partition by results.group_id order by results.sort_key desc) as rank,
    published.rank as published_rank,
    results.user_id,
    results.username,
    results.submission_id,
    results.latency_ms,
    results.sol_score as published_sol_score,
    results.recomputed_sol_score,
    results.score_method,
    results.recomputed_speedup,
    results.fast_1_count,
    results.fast_1_total,
    results.is_below_bound,
    results.submitted_at,
    results.collection,
    results.document,
    complete.definition is not null as is_complete,
    results.board_submission_id
from core.results
semi join best on results.result_id = best.result_id
left join published on results.group_id = published.group_id and results.user_id = published.user_id
left join complete
    on results.definition = complete.definition and results.gpu = complete.gpu
    and results.stack_version = complete.stack_version
