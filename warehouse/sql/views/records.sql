-- One row per new best result for a kernel, GPU and stack (evaluator version), with current scores and names. Each is
-- dated by when it happened, not by when it was read.
-- Grain: definition, gpu, stack_version, happened_at
-- Storage: view
-- cause: new_result, disqualification or withdrawal. A change to published scores makes no record, since past records also use the new scores.
-- held_until: When it lost first place; null while it holds.
-- previous_user_id: Who held first place before; null for the first record.
-- previous_username: That user's current name.
-- previous_sol_score: The published score of the previous record.
-- is_complete: Whether it is certainly a record: the board is known for certain just before and at that moment.
select
    holder.definition,
    holder.gpu,
    holder.stack_version,
    happened_at,
    held_until,
    cause,
    holder.user_id,
    holder.username,
    holder.submission_id,
    holder.sol_score as published_sol_score,
    holder.latency_ms,
    previous.user_id as previous_user_id,
    previous.username as previous_username,
    previous.sol_score as previous_sol_score,
    is_complete(doubts, happened_at - interval 1 microsecond, happened_at) as is_complete,
    holder.is_below_bound
from first_places() as new_leaders
left join core.doubts using (group_id)
inner join core.results as holder on new_leaders.result_id = holder.result_id
left join core.results as previous on new_leaders.previous_result_id = previous.result_id
