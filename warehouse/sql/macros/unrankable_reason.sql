-- What keeps a submission from being ranked, apart from a disqualification or a withdrawal; null if nothing does.
create or replace macro unrankable_reason(is_private, type, status, is_correct, latency_ms) as
case
    when is_private then 'private'
    when has_result(type, status, is_correct, latency_ms) then null
    when type = 'collection' then 'collection'
    when type <> 'kernel' then 'unknown_type'
    when status <> 'COMPLETED' then 'not_completed'
    when is_correct is not true then 'incorrect'
    else 'no_latency'
end
