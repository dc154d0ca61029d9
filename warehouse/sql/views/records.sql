-- One row per new best result in a group, by event time, with current scores and names.
-- Grain: none
-- Storage: view
-- held_until: When it lost first place; null while it holds.
-- previous_user_id: Who held first place before; null for the first record.
-- previous_username: That user's current name.
-- previous_sol_score: The published score of the previous record.
-- is_complete: Whether it is certainly a record: the board is known for certain just before and at that moment.
select
    holder.definition,
    holder.gpu,
    holder.stack_version,
    records.happened_at,
    records.held_until,
    records.cause,
    holder.user_id,
    holder.username,
    holder.submission_id,
    holder.sol_score as published_sol_score,
    holder.latency_ms,
    previous.user_id as previous_user_id,
    previous.username as previous_username,
    previous.sol_score as previous_sol_score,
    spans.definition is not null as is_complete
from core.record_periods as records
inner join core.results as holder on records.result_id = holder.result_id
left join core.results as previous on records.previous_result_id = previous.result_id
left join core.complete_spans as spans
    on holder.definition = spans.definition and holder.gpu = spans.gpu and holder.stack_version = spans.stack_version
    and records.happened_at > spans.complete_from and records.happened_at < coalesce(spans.complete_until, 'infinity')
