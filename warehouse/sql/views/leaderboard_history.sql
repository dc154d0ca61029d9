-- One row per result and span of time in which it was its user's best for a kernel, GPU and stack (evaluator
-- version), with current scores and names. Spans are dated by when things happened, not by when they were read. The
-- rows whose span includes a moment are the rows of `leaderboard_as_of` for that moment. A result has a second span if
-- the result that beat it was later disqualified or withdrawn.
-- Grain: definition, gpu, stack_version, user_id, username, valid_from
-- Storage: view
-- valid_from: When it became the user's best: when it was submitted, or when a better one stopped counting.
-- valid_to: When its user submitted a better result, or it was disqualified or withdrawn; null while it stands.
-- is_complete: Whether the ranking is known for certain throughout the span.
select
    results.definition,
    results.gpu,
    results.stack_version,
    user_id,
    username,
    valid_from,
    valid_to,
    submission_id,
    latency_ms,
    sol_score as published_sol_score,
    submitted_at,
    collection,
    is_complete(doubts, valid_from, valid_to - interval 1 microsecond) as is_complete,
    board_submission_id,
    is_below_bound
from core.entries
inner join core.results using (result_id, group_id)
left join core.doubts using (group_id)
