-- NVIDIA's order of results as a sort key, the greater the better: by score, and the newer result on a tie.
create or replace macro rank_order(sol_score, submitted_at) as
{'sol_score': sol_score::double, 'submitted_at': submitted_at::timestamp}
