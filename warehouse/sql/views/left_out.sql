-- One row per submission that qualifies for a rank but that `leaderboard` leaves out. After the site last listed the
-- submission, we read a board that shows only a worse result for its user, or none.
-- Grain: submission_id
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- left_out_since: When the first such board was read.
select
    definition,
    gpu,
    stack_version,
    user_id,
    username,
    submission_id,
    sol_score as published_sol_score,
    latency_ms,
    submitted_at,
    left_out_since
from core.results
where left_out_since is not null and submission_id is not null
