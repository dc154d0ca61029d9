-- One row per public submission that has ever been rankable, with the period in which it counted. One that has since
-- turned incorrect or lost its figures keeps the last that it was ranked with.
-- Grain: result_id
-- Storage: temporary
with submissions as (
    select * replace (
        if(unrankable_reason is null, sol_score, last_rankable.sol_score) as sol_score,
        if(unrankable_reason is null, latency_ms, last_rankable.latency_ms) as latency_ms
    )
    from core.scored_submissions
    where unrankable_reason is distinct from 'private'
),

latest_board_rows as (
    select group_id, user_id, sol_score, latency_ms, submitted_at, board_submission_id
    from temp.board_results
    where is_on_latest
)

select
    submission_id as result_id,
    definition,
    gpu,
    stack_version,
    group_id,
    entrant_id,
    user_id,
    username,
    submission_id,
    sol_score,
    latency_ms,
    recomputed_sol_score,
    score_method,
    recomputed_speedup,
    fast_1_count,
    fast_1_total,
    is_below_bound,
    collection,
    reads.document,
    board_row.group_id is not null as is_on_board,
    coalesce(board_row.submitted_at = submissions.submitted_at, false) as has_board_time,
    coalesce(submissions.submitted_at, board_row.submitted_at, observed_at) as submitted_at,
    if(unrankable_reason is null, null, last_rankable.valid_to) as unrankable_since,
    least(disqualified_since, withdrawn_since, unrankable_since) as ended_at,
    case
        when ineligible_reason = 'disqualified' and ended_at = disqualified_since then 'disqualification'
        when ineligible_reason is not null then 'withdrawal'
    end as end_cause,
    ineligible_reason is null as is_current,
    board_row.board_submission_id
from submissions
inner join core.reads using (read_id)
left join latest_board_rows as board_row using (group_id, user_id, sol_score, latency_ms)
where sol_score is not null
