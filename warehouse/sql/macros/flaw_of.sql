-- What keeps a submission from being ranked, apart from a disqualification or a withdrawal; null if nothing does.
create or replace macro flaw_of(mode, type, status, is_correct, latency_ms) as
case
    when mode <> 'release' then 'private'
    when type = 'collection' then 'collection'
    when status <> 'COMPLETED' then 'not_completed'
    when is_correct is not true then 'incorrect'
    when latency_ms is null or latency_ms <= 0 then 'no_latency'
end
