-- One row per kernel, GPU, stack (version of the evaluation software) and user: that user's best result, ranked by
-- score. Results come from submissions and from NVIDIA's published boards. Where the two differ, the latest read wins.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: view
select * from core.current_ranks
