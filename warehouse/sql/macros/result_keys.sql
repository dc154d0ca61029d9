-- Three keys that identify a result. Two rows for the same kernel, GPU and evaluator version are the same result if
-- they share any key: (time of submission, user), (time of submission, latency) or (user, latency, score). So a result
-- is still recognised after it gets a new score, latency or owner.
create or replace macro result_keys(user_id, submitted_at, latency_ms, sol_score) as [
    if(submitted_at is null or user_id is null, null, hash('user', submitted_at, user_id::bigint)),
    if(submitted_at is null or latency_ms is null, null, hash('latency', submitted_at, latency_ms::double)),
    if(latency_ms is null or user_id is null, null, hash('figures', user_id::bigint, latency_ms::double, sol_score::double))
]
