-- One row per submission and case (input shape) whose timing is known. Such timings come from the submissions of the
-- user whose API token pipeline uses, and from saved API replies that include them.
-- Grain: submission_id, case_index
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- latency_ms: The case's latency in milliseconds; null if it failed or is missing.
-- published_sol_score: The case's score as published.
-- recomputed_sol_score: The case's score from today's baseline and speed-of-light latencies; 0 if failed or missing.
select * from core.scored_cases
