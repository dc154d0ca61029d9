-- A sort key for NVIDIA's order of results; the greater key ranks higher. On equal scores the newer result wins.
create or replace macro rank_order(sol_score, submitted_at) as
{'sol_score': sol_score::double, 'submitted_at': submitted_at::timestamp}
