-- One row per submission and case (input shape), where per-case timings are known: for the submissions of the user
-- whose API token is set, and for saved replies that have them.
-- Grain: submission_id, case_index
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- latency_ms: The case's latency in milliseconds; null if it failed or is missing.
-- published_sol_score: The case's score as published.
-- recomputed_sol_score: The case's score from today's baseline and speed-of-light latencies; 0 if failed or missing.
select * from core.scored_cases
