-- Two rows of one group are the same result if they share one of these keys: the time of submission with the user, that
-- time with the latency, or the user with both figures. So a result can get new figures or a new owner, and stay itself.
create or replace macro result_keys(user_id, submitted_at, latency_ms, sol_score) as [
    if(submitted_at is null or user_id is null, null, hash('user', submitted_at, user_id::bigint)),
    if(submitted_at is null or latency_ms is null, null, hash('latency', submitted_at, latency_ms::double)),
    if(latency_ms is null or user_id is null, null, hash('figures', user_id::bigint, latency_ms::double, sol_score::double))
]
